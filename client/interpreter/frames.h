// Reads the frames of a Python thread from the interpreter's memory, without its help and without
// the GIL. A rank reads its own, for call sites. An agent reads another process's, for stacks.

#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "client/interpreter/layout.h"
#include "client/interpreter/lines.h"
#include "core/model/hash.h"
#include "core/model/utf8.h"

namespace ranktap::interpreter {

// A frame as people know it. Long names keep their ends.
struct Place {
  // Whether it is a comprehension that is written inside `caller`, and so goes by its name.
  bool IsPartOf(const Place& caller) const {
    const std::string_view name = function;
    if (std::string_view(file) != caller.file || !name.starts_with('<')) return false;
    // A generator may be run from anywhere.
    if (name == "<genexpr>") return first_line == caller.line || first_line == caller.line + 1;
    return name.ends_with("comp>");
  }

  char file[256] = "";
  char function[128] = "";
  int line = 0;  // Zero if it has none.
  int first_line = 0;
};

// `Memory` has `bool Read(uint64_t address, void* into, size_t bytes) const`.
template <class Memory>
class Frames {
 public:
  // `code_type` is the address of PyCode_Type.
  constexpr Frames(const Layout& layout, uint64_t code_type, Memory memory)
      : layout_(layout), code_type_(code_type), memory_(std::move(memory)) {}

  // Zero if it cannot be read.
  template <class T = uint64_t>
  T At(uint64_t address) const {
    T value{};
    return memory_.Read(address, &value, sizeof value) ? value : T{};
  }

  // From 3.13, a runtime says how it was built and where it keeps things.
  bool Suits(uint64_t runtime) const {
    return layout_.minor < 13 ||
           (At(runtime + kTableOfFreeThreading) == 0 &&
            At<int>(runtime + layout_.runtime.table_of_frame) == layout_.thread.frame);
  }

  // The innermost first. Returns how many there are, which is all of `into` if there may be more.
  size_t Walk(uint64_t thread, std::span<RawFrame> into) const {
    uint64_t frame = At(thread + layout_.thread.frame);
    if (layout_.thread.in_c_frame >= 0 && frame != 0) frame = At(frame + layout_.thread.in_c_frame);
    size_t count = 0;
    // Memory that changes as it is read may hold a cycle.
    for (size_t left = 2 * into.size() + 2; frame != 0 && count < into.size() && left > 0; --left) {
      const int flag = layout_.minor < 11 ? 1 : At<uint8_t>(frame + layout_.frame.flag);
      if (layout_.minor >= 12 && flag >= kFirstOwnerThatIsC) {
        if (count > 0) into[count - 1].is_called_by_c = true;
      } else {
        const uint64_t code = At(frame + layout_.frame.code) & ~uint64_t{3};  // 3.14 tags it.
        into[count++] = {code, OffsetIn(frame, code), layout_.minor < 12 && flag != 0};
      }
      frame = At(frame + layout_.frame.caller);
    }
    return count;
  }

  // A generator forgets its caller whenever it yields, so a walk that ends at one was cut short.
  bool IsOfGenerator(const RawFrame& frame) const {
    constexpr uint32_t kGeneratorOrCoroutine = 0x20 | 0x80 | 0x200;
    return (At<uint32_t>(frame.code + layout_.code.flags) & kGeneratorOrCoroutine) != 0;
  }

  // Tells a place from all others. A freed code object's address is soon reused, and so are those
  // of its parts; so before code objects had versions, it takes in some of what they hold.
  uint64_t IdOf(const RawFrame& frame) const {
    uint64_t id = Mix(frame.code, frame.offset);
    if (layout_.code.version != 0) return Mix(id, At<uint32_t>(frame.code + layout_.code.version));
    const uint64_t file = At(frame.code + layout_.code.file);
    const uint64_t lines = At(frame.code + layout_.code.lines);
    // Both end in a zero, and have a header before them.
    const uint64_t file_end = At(file + layout_.text.ascii + At(file + kSizeOfObject) - 8);
    const uint64_t lines_size = At(lines + kSizeOfObject);
    id = Mix(id, At(frame.code + layout_.code.file + 8) + (file << 16) + file_end);
    id = Mix(id, At<uint32_t>(frame.code + layout_.code.first_line) + (lines_size << 32));
    return Mix(id, 3 * At(lines + kContentOfBytes + lines_size - 8) +
                       (lines_size >= 8 ? At(lines + kContentOfBytes) : 0));
  }

  // False unless the frame has a code object.
  bool Describe(const RawFrame& frame, Place& place) const {
    if (frame.code == 0 || At(frame.code + kTypeOfObject) != code_type_) return false;
    place.first_line = At<int>(frame.code + layout_.code.first_line);
    place.line = frame.offset < 0 ? place.first_line : LineOf(frame, place.first_line);
    return CopyText(At(frame.code + layout_.code.file), place.file) &&
           CopyText(At(frame.code + layout_.code.file + 8), place.function);
  }

 private:
  int32_t OffsetIn(uint64_t frame, uint64_t code) const {
    const uint64_t field = frame + layout_.frame.instruction;
    if (layout_.minor < 11) return At<int32_t>(field) * (layout_.minor == 10 ? 2 : 1);
    return static_cast<int32_t>(At(field) - code - layout_.code.instructions);
  }

  int LineOf(const RawFrame& frame, int first_line) const {
    constexpr uint64_t kLongestTable = 16 << 20;
    const uint64_t table = At(frame.code + layout_.code.lines);
    const uint64_t size = std::min(At(table + kSizeOfObject), kLongestTable);
    uint8_t piece[512] = {};
    uint64_t at = 0;
    auto next = [&]() -> int {
      if (at >= size ||
          (at % sizeof piece == 0 && !memory_.Read(table + kContentOfBytes + at, piece,
                                                   std::min<uint64_t>(sizeof piece, size - at))))
        return -1;
      return piece[at++ % sizeof piece];
    };
    return std::max(layout_.minor == 9    ? LineIn39(next, first_line, frame.offset)
                    : layout_.minor == 10 ? LineIn310(next, first_line, frame.offset)
                                          : LineIn311(next, first_line, frame.offset),
                    0);
  }

  // As UTF-8. Python keeps a text with one, two or four bytes for every character.
  template <size_t kRoom>
  bool CopyText(uint64_t text, char (&into)[kRoom]) const {
    const auto state = At<uint8_t>(text + kStateOfText);
    const size_t width = state >> 2 & 7;
    const bool is_compact = (state & 32) != 0;
    const bool is_ascii = (state & 64) != 0;
    if (!is_compact || (width != 1 && (is_ascii || (width != 2 && width != 4)))) return false;
    const uint64_t length = At(text + kSizeOfObject);
    const uint64_t count = std::min<uint64_t>(length, (kRoom - 1) / (is_ascii ? 1 : 2 + width / 2));
    const uint64_t start = text + (is_ascii ? layout_.text.ascii : layout_.text.other);
    uint8_t bytes[kRoom];
    if (!memory_.Read(start + (length - count) * width, bytes, count * width)) return false;
    char* out = into;
    for (size_t i = 0; i < count; ++i) {
      uint32_t point = 0;
      for (size_t part = 0; part < width; ++part)
        point |= uint32_t{bytes[i * width + part]} << 8 * part;
      // Memory that changes as it is read may hold anything.
      if (point > (is_ascii ? 0x7f : 0x10ffff)) return false;
      out = PutUtf8(point, out);
    }
    *out = '\0';
    return true;
  }

  Layout layout_;
  uint64_t code_type_;
  Memory memory_;
};

}  // namespace ranktap::interpreter
