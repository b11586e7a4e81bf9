#include "client/agent/stacks/script_stack.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"

namespace ranktap::agent {
namespace {

// In `native`, "eval" and "py" are the interpreter's. In `script`, a star marks a call from C.
std::string Merged(const char* native, const char* script, bool is_still = true) {
  Frames frames;
  Stack stack;
  for (const std::string& name : std::vector<std::string>(absl::StrSplit(native, ' '))) {
    stack.push_back(frames.Intern({name.starts_with("MPI_") ? v1::Frame::MPI : v1::Frame::PROGRAM,
                                   name == "eval" ? "_PyEval_EvalFrameDefault" : name, "", 0,
                                   name == "eval" || name == "py" ? "/bin/python3.11" : "lib.so"}));
  }
  ScriptStack lines = {.is_still = is_still};
  for (const std::string& name : std::vector<std::string>(absl::StrSplit(script, ' '))) {
    const Frame* frame = frames.Intern({v1::Frame::PROGRAM, name});
    lines.entries.push_back({frame, frame, name.starts_with('*')});
  }
  return absl::StrJoin(WithScript(stack, lines, true, frames), " ",
                       [](std::string* out, const Frame* frame) { *out += frame->function; });
}

TEST(ScriptStack, KeepsWhatLiesBetweenAndBeneathItsFrames) {
  EXPECT_EQ(Merged("py eval py solve py eval py dgemm", "*top step *residual"),
            "*top step solve *residual dgemm");
}

TEST(ScriptStack, KeepsOnlyWhatLiesBeneathIfTheTwoDisagree) {
  EXPECT_EQ(Merged("solve py eval py dgemm", "*top step *residual"), "*top step *residual dgemm");
}

TEST(ScriptStack, IsNotJoinedToACaptureOfAnotherMoment) {
  EXPECT_EQ(Merged("py eval dgemm", "*top", false), "*top");
  EXPECT_EQ(Merged("py eval MPI_Send", "*top", false),
            "(a line of Python that was not read) MPI_Send");
}

}  // namespace
}  // namespace ranktap::agent
