// The Python frames of a thread, and how they take the place of the interpreter's own in a stack.
// The Unwinder uses both, and a ScriptReader finds the frames.

#pragma once

#include <cstdint>
#include <vector>

#include "client/agent/stacks/frame.h"

namespace ranktap::agent {

struct ScriptStack {
  struct Entry {
    const Frame* line;
    const Frame* function;  // The same without its line.
    bool is_called_by_c;
  };

  std::vector<Entry> entries;  // The outermost first. Empty for a thread that runs no Python.
  bool is_cut = false;
  // Whether it stood still for long enough that a capture of that moment belongs to it.
  bool is_still = true;
  const char* caveat = nullptr;
};

// Whether the file is a Python interpreter, as a program or as a library.
bool IsInterpreter(const std::string& module);
// Whether it is the compiled part of mpi4py.
bool IsBindings(const std::string& module);
// Whether it is the interpreter's loop. A stack has one for each time that C has called Python.
bool Evaluates(const Frame* frame);

// `native` is folded, and has no remark on being cut. What a script that was not still had called
// is left out; but a call of MPI is kept in place of the script, since it is the more certain.
Stack WithScript(const Stack& native, const ScriptStack& script, bool has_lines, Frames& frames);

}  // namespace ranktap::agent
