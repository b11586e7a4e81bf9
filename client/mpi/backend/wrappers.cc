// A wrapper for each row of calls.inc, with the signature that this MPI's header gives it.

#include <cstring>

#include "client/mpi/backend/collectives.h"
#include "client/mpi/backend/completion.h"
#include "client/mpi/backend/lifetime.h"
#include "client/mpi/backend/point_to_point.h"
#include "client/mpi/backend/tree.h"
#include "client/mpi/dispatch.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

template <Function kFunction, SymbolName kSymbol, class Family, class... Arguments>
[[gnu::flatten]] int Wrap(Arguments... arguments) {
  const auto bare = reinterpret_cast<int (*)(Arguments...)>(Symbol<kSymbol>());
  const CallKey key = Call::KeyOf(kFunction, __builtin_return_address(0));
  if constexpr (requires { Family::Intercept(key, bare, arguments...); }) {
    return Family::Intercept(key, bare, arguments...);
  } else {
    // Relaxed: the program itself orders its other MPI calls after MPI_Init.
    const bool is_off = mode.load(std::memory_order_relaxed) == Mode::kOff;
    record::Recorder* recorder = is_off ? nullptr : record::ThisRecorder();
    if (recorder == nullptr) [[unlikely]]
      return bare(arguments...);
    Call call(*recorder, key);
    if (call.ShouldCarryMail()) [[unlikely]]
      CarryMail();
    if constexpr (requires { Family::Run(call, bare, arguments...); }) {
      return Family::Run(call, bare, arguments...);
    } else {
      const int error = bare(arguments...);
      if (error == MPI_SUCCESS) [[likely]]
        Family::Count(call, arguments...);
      return error;
    }
  }
}

template <Function kFunction, SymbolName kSymbol, class Family, class... Arguments>
void* WrapperLike(int (* /*signature*/)(Arguments...)) {
  return reinterpret_cast<void*>(&Wrap<kFunction, kSymbol, Family, Arguments...>);
}

}  // namespace

#define WRAPPER(Name, symbol, Family)    \
  if (std::strcmp(wanted, #symbol) == 0) \
    return WrapperLike<Function::Name, #symbol, Family>(decltype(&(symbol)){});

void* WrapperOf(const char* wanted) {
#define MPI3(Name, name, Family) WRAPPER(Name, PMPI_##Name, Family)
#if MPI_VERSION >= 4
#define MPI4(Name, name, Family) WRAPPER(Name, PMPI_##Name, Family)
#define LARGE(Name, name, Family) WRAPPER(Name, PMPI_##Name##_c, Family)
#else
#define MPI4(Name, name, Family)
#define LARGE(Name, name, Family)
#endif

#include "client/mpi/calls.inc"
  return nullptr;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
