#include "client/interpreter/frames.h"

#include <cstring>
#include <optional>
#include <string>

#include "gtest/gtest.h"

namespace ranktap::interpreter {
namespace {

struct Memory {
  bool Read(uint64_t address, void* into, size_t size) const {
    return address + size <= bytes.size() && std::memcpy(into, &bytes[address], size) != nullptr;
  }

  std::string bytes = std::string(8192, '\0');
};

// The file of a code object whose texts have 1,000 characters, all made of that byte.
std::optional<std::string> FileOf(int width, bool is_ascii, char byte) {
  constexpr uint64_t kCode = 64;
  constexpr uint64_t kText = 1024;
  const Layout& layout = *Layout::Of(12);
  Memory memory;
  const auto put = [&](uint64_t at, uint64_t word) { std::memcpy(&memory.bytes[at], &word, 8); };
  memory.bytes.replace(kText, 5000, 5000, byte);
  put(kCode + layout.code.file, kText);
  put(kCode + layout.code.file + 8, kText);
  put(kText + kSizeOfObject, 1000);
  put(kText + kStateOfText, 32 | width << 2 | (is_ascii ? 64 : 0));
  Place place;
  if (!Frames<Memory>(layout, 0, memory).Describe({kCode, -1}, place)) return std::nullopt;
  return place.file;
}

TEST(Frames, ALongTextIsCutToFit) {
  EXPECT_EQ(FileOf(1, true, 'a'), std::string(255, 'a'));
  EXPECT_EQ(FileOf(1, false, '\xe9').value_or("").size(), 254);
  EXPECT_EQ(FileOf(2, false, 'a').value_or("").size(), 255);
}

TEST(Frames, ATextThatContradictsItselfIsRefused) {
  EXPECT_EQ(FileOf(1, true, '\xe9'), std::nullopt);
  EXPECT_EQ(FileOf(4, true, '\0'), std::nullopt);
  EXPECT_EQ(FileOf(4, false, '\xff'), std::nullopt);
}

}  // namespace
}  // namespace ranktap::interpreter
