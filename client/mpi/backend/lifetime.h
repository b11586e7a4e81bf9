// The families (see family.h) that wrappers.cc uses for the calls that begin, pause and end the
// measuring of a rank's MPI.

#pragma once

#include "client/mpi/backend/family.h"
#include "client/mpi/backend/world.h"

namespace ranktap::mpi::RANKTAP_MPI {

void BeforeOpening();
// For MPI_Init, `session` is null. The first time, it tells the agent and turns measuring on.
void AfterOpening(const MPI_Session* session);
void AfterFinalize();
void AfterSessionFinalize();

[[gnu::always_inline]] inline int Open(CallKey key, const MPI_Session* session, auto make) {
  BeforeOpening();
  const auto open = [&] {
    const int error = make();
    if (error == MPI_SUCCESS) AfterOpening(session);
    return error;
  };
  // A rank's time starts when this returns, unless a region or a session has started it already.
  if (record::t_recorder != nullptr) return Call::Always(*record::t_recorder, key).Time(open);
  const int error = open();
  if (error == MPI_SUCCESS && record::ThisRecorder() != nullptr)
    Call::Always(*record::t_recorder, key).CountUntimed();
  return error;
}

struct Init {
  // One form of MPI_Init may call the other.
  static inline constinit bool entered = false;

  [[gnu::always_inline]] static int Intercept(CallKey key, auto bare, auto... arguments) {
    if (std::exchange(entered, true)) return bare(arguments...);
    return Open(key, nullptr, [&] { return bare(arguments...); });
  }
};

struct SessionInit {
  [[gnu::always_inline]] static int Intercept(CallKey key, auto bare, auto... arguments) {
    return Open(key, Last(arguments...), [&] { return bare(arguments...); });
  }
};

struct Finalize {
  [[gnu::always_inline]] static int Intercept(CallKey key, auto bare) {
    if (CurrentMode() == Mode::kOff) return bare();
    const int error = Call::Of(key, Role::kFinalize).Time(bare);
    if (error == MPI_SUCCESS) AfterFinalize();
    return error;
  }
};

struct SessionFinalize {
  [[gnu::always_inline]] static int Intercept(CallKey key, auto bare, MPI_Session* session) {
    if (session == nullptr || !RemoveSession(*session)) return bare(session);
    const MPI_Session handle = *session;
    const int error = Call::Of(key, Role::kUnknown).Time([&] { return bare(session); });
    error == MPI_SUCCESS ? AfterSessionFinalize() : AddSession(handle);
    return error;
  }
};

struct Pcontrol {
  static int Intercept(CallKey /*key*/, auto bare, int level) {
    // Other levels are for other tools to give a meaning to.
    if (CurrentMode() != Mode::kOff && (level == 0 || level == 1))
      SetMode(level == 0 ? Mode::kPaused : Mode::kOn);
    if (CurrentMode() == Mode::kPaused && record::ThisArena() != nullptr)
      record::ThisArena()->Admit(segment::kPaused);
    return bare(level);
  }
};

struct Abort {
  static int Run(Call /*call*/, auto bare, MPI_Comm comm, int code) {
    record::BeforeMpiAbort(code);
    return bare(comm, code);
  }
};

}  // namespace ranktap::mpi::RANKTAP_MPI
