#include "client/agent/stacks/fold.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

// Each word is MODULE:FUNCTION, the outermost first.
std::string Folded(const std::string& words, const std::string& known_call = "") {
  Frames frames;
  Stack stack;
  for (absl::string_view word : absl::StrSplit(words, ' ')) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(word, ':');
    stack.push_back(frames.Intern({OwnerOf(parts.first), parts.second, "", 0, "/" + parts.first}));
  }
  return absl::StrJoin(Fold(
                           stack, [&](size_t) { return known_call; }, frames),
                       " ",
                       [](std::string* text, const Frame* frame) { *text += frame->function; });
}

TEST(Fold, DropsWhatStartsAThread) {
  EXPECT_EQ(Folded("a:_start libc.so:__libc_start_main libc.so: a:main a:solve"), "main solve");
  EXPECT_EQ(Folded("a: libc.so:__libc_start_main libc.so: a:main"), "main");
  EXPECT_EQ(Folded("libc.so:clone libc.so:start_thread libgomp.so:idle"), "idle");
}

TEST(Fold, KeepsTheOutermostOfARuntimesFramesAndItsCallbacks) {
  EXPECT_EQ(Folded("a:main libc.so:qsort libc.so:msort a:compare libm.so:sin libm.so:inner"),
            "main qsort compare sin");
}

TEST(Fold, MakesOneFrameOfAnMpiCall) {
  const std::string call = "a:main libranktap.so:wrapper libmpi.so:PMPI_Reduce libevent.so:loop";
  EXPECT_EQ(Folded(call + " libc.so:poll"), "main MPI_Reduce");
  EXPECT_EQ(Folded(call + " a:my_sum"), "main MPI_Reduce my_sum");
  EXPECT_EQ(Folded("a:main libranktap.so:wrapper libmpich.so:", "MPI_Send"), "main MPI_Send");
  EXPECT_EQ(Folded("a:main libranktap.so:wrapper libmpich.so:"), "main (MPI library)");
  EXPECT_EQ(Folded("a:main libranktap.so:ranktap_begin"), "main (ranktap)");
}

TEST(Fold, KeepsRecursion) { EXPECT_EQ(Folded("a:main a:f a:f a:f"), "main f f f"); }

}  // namespace
}  // namespace ranktap::agent
