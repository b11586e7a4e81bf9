#include "client/agent/stacks/script_stack.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "core/os/system.h"

namespace ranktap::agent {
namespace {

bool IsGlue(const Frame* frame) {
  return IsInterpreter(frame->module) || IsBindings(frame->module);
}

}  // namespace

bool Evaluates(const Frame* frame) {
  return frame->function.starts_with("_PyEval_EvalFrameDefault");
}

bool IsBindings(const std::string& module) { return absl::StrContains(module, "/mpi4py/MPI."); }

bool IsInterpreter(const std::string& module) {
  const std::string name = fs::path(module).filename();
  return (name.starts_with("python3") || name.starts_with("libpython3") || name == "python") &&
         !name.ends_with(".py");
}

Stack WithScript(const Stack& native, const ScriptStack& script, bool has_lines, Frames& frames) {
  const auto in_mpi = std::ranges::find(native, v1::Frame::MPI, &Frame::owner);
  if (!script.is_still && in_mpi != native.end())
    return {frames.Intern(Frame::Remark("(a line of Python that was not read)")), *in_mpi};

  Stack merged;
  auto entry = script.entries.begin();
  const auto add_entry = [&] {
    merged.push_back(has_lines ? entry->line : entry->function);
    ++entry;
  };
  auto frame = native.begin();
  // If each call from C is there on both sides, what lies between them can stay.
  if (script.is_still && !script.is_cut &&
      std::ranges::count_if(native, Evaluates) ==
          std::ranges::count(script.entries, true, &ScriptStack::Entry::is_called_by_c)) {
    for (; frame != native.end(); ++frame) {
      if (!IsGlue(*frame)) merged.push_back(*frame);
      if (!Evaluates(*frame) || entry == script.entries.end()) continue;
      do add_entry();
      while (entry != script.entries.end() && !entry->is_called_by_c);
    }
    return merged;
  }
  if (script.is_cut) merged.push_back(frames.Intern(Frame::Remark("(cut)")));
  while (entry != script.entries.end()) add_entry();
  frame = std::find_if(native.rbegin(), native.rend(), Evaluates).base();
  if (script.is_still) std::remove_copy_if(frame, native.end(), std::back_inserter(merged), IsGlue);
  return merged;
}

}  // namespace ranktap::agent
