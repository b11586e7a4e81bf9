// A wrapper for each row of calls.inc, with its signature in this back end's ABI.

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
  // This frame's size decides where MPI's own leave their remains. ScaLAPACK 2.2's pdgerfs reads a
  // variable that it never set, and may hang if a stack canary lay there, as one does without this.
  char gap[32];
  asm volatile("" : "=m"(gap));
  const auto bare = reinterpret_cast<int (*)(Arguments...)>(KnownSymbol<kSymbol>());
  const CallKey key = Call::KeyOf(kFunction, __builtin_return_address(0));
  if constexpr (requires { Family::Intercept(key, bare, arguments...); }) {
    return Family::Intercept(key, bare, arguments...);
  } else {
    Call call = Call::Of(key, RoleOf<Family>());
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
      Call::Timer timer(call, Call::Timer::Bursts::kMayGoUntimed);
      return make();
    }
  }
}

template <Function kFunction, SymbolName kSymbol, class Family, class... Arguments>
void* WrapperLike(int (* /*signature*/)(Arguments...)) {
  Symbol<kSymbol>();
  return reinterpret_cast<void*>(&Wrap<kFunction, kSymbol, Family, Arguments...>);
}

}  // namespace

#define WRAPPER(Name, symbol, Form, ...) \
  if (std::strcmp(wanted, symbol) == 0)  \
    return WrapperLike<Function::Name, symbol, __VA_ARGS__>(static_cast<Form::Name*>(nullptr));

void* WrapperOf(const char* wanted) {
#define CALL(Name, name, ...) WRAPPER(Name, "PMPI_" #Name, Plain, __VA_ARGS__)
#define LARGE(Name, name, ...) WRAPPER(Name, "PMPI_" #Name "_c", Large, __VA_ARGS__)
#include "client/mpi/calls.inc"
  return nullptr;
}

}  // namespace ranktap::mpi::RANKTAP_MPI
