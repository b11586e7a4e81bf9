// What a thread is doing, as far as its stack tells. ThreadProbe reads it from each capture.

#pragma once

#include <cstdint>
#include <string>

#include "client/agent/stacks/frame.h"

namespace ranktap::agent {

struct Activity {
  // The first has all its frames. The second is folded, and has a script's in it.
  static Activity Of(const Stack& unfolded, const Stack& stack);

  enum class Kind : uint8_t {
    kOwnWork,
    kMpi,
    kMpiFiles,
    kWaitingForThreads,
    kWaitingForGpu,
    kIoLibrary,  // Whether for a file, a stack cannot tell.
  };

  Kind kind = Kind::kOwnWork;
  bool is_in_openmp = false;
  std::string innermost;  // As plain as can be: "write" for "__libc_write".
  std::string function;   // The program's last two, as "step > relax". Empty if none has a name.
  std::string region;     // The function that holds the OpenMP region that it is in.
  const Frame* entry = nullptr;  // The first of its own, in which it began.
};

}  // namespace ranktap::agent
