// A wrapper for each row of calls.inc, with the signature that this MPI's header gives it.

#include <cstring>

#include "client/mpi/backend/collectives.h"
#include "client/mpi/backend/completion.h"
#include "client/mpi/backend/files.h"
#include "client/mpi/backend/lifetime.h"
#include "client/mpi/backend/naming.h"
#include "client/mpi/backend/neighbourhood.h"
#include "client/mpi/backend/one_sided.h"
#include "client/mpi/backend/point_to_point.h"

namespace ranktap::mpi::RANKTAP_MPI {
namespace {

template <Function kFunction, SymbolName kSymbol, class Family, class... Arguments>
[[gnu::flatten]] int Wrap(Arguments... arguments) {
  const auto bare = reinterpret_cast<int (*)(Arguments...)>(KnownSymbol<kSymbol>());
  const CallKey key = Call::KeyOf(kFunction, __builtin_return_address(0));
  if constexpr (requires { Family::Intercept(key, bare, arguments...); }) {
    return Family::Intercept(key, bare, arguments...);
  } else {
    const Call call = Call::Of(key, RoleOf<Family>());
    if (!call) [[unlikely]]
      return bare(arguments...);
    if constexpr (requires { Family::Announce(call, kFunction, arguments...); })
      Family::Announce(call, kFunction, arguments...);
    const auto make = [&] {
      if constexpr (requires { Family::Run(call, bare, arguments...); }) {
        return Family::Run(call, bare, arguments...);
      } else {
        const int error = bare(arguments...);
        if (error == MPI_SUCCESS) [[likely]]
          Account<Family>(call, arguments...);
        return error;
      }
    };
    if constexpr (requires { Family::HasFound(arguments...); }) {
      return call.Poll(make, [&] { return Family::HasFound(arguments...); });
    } else {
      const Call::Timer timer(call);
      return make();
    }
  }
}

template <Function kFunction, SymbolName kSymbol, class Family, class... Arguments>
void* WrapperLike(int (* /*signature*/)(Arguments...)) {
  Symbol<kSymbol>();
  return reinterpret_cast<void*>(&Wrap<kFunction, kSymbol, Family, Arguments...>);
}

// MPI_Pcontrol's further arguments mean nothing to MPI.
template <Function kFunction, SymbolName kSymbol, class Family>
void* WrapperLike(int (* /*signature*/)(int, ...)) {
  Symbol<kSymbol>();
  return reinterpret_cast<void*>(&Wrap<kFunction, kSymbol, Family, int>);
}

}  // namespace

#define WRAPPER(Name, symbol, ...)       \
  if (std::strcmp(wanted, #symbol) == 0) \
    return WrapperLike<Function::Name, #symbol, __VA_ARGS__>(decltype(&(symbol)){});

void* WrapperOf(const char* wanted) {
#define MPI3(Name, name, ...) WRAPPER(Name, PMPI_##Name, __VA_ARGS__)
#if MPI_VERSION >= 4
#define MPI4(Name, name, ...) WRAPPER(Name, PMPI_##Name, __VA_ARGS__)
#define LARGE(Name, name, ...) WRAPPER(Name, PMPI_##Name##_c, __VA_ARGS__)
#else
#define MPI4(Name, name, ...)
#define LARGE(Name, name, ...)
#endif

#include "client/mpi/calls.inc"
  return nullptr;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
