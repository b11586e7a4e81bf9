// Cuts a stack down to what the program's author would look for. The Unwinder applies it.

#pragma once

#include <functional>
#include <span>
#include <string>

#include "client/agent/stacks/frame.h"

namespace ranktap::agent {

// An MPI call becomes one frame, and so does a call into the runtime; but what they call back of
// the program's stays. The frames that start a thread go. `function_called_by(i)` names the MPI
// function that frame i calls, if that is known: a tail call may have taken it off the stack.
Stack Fold(const Stack& stack, const std::function<std::string(size_t)>& function_called_by,
           Frames& frames);

}  // namespace ranktap::agent
