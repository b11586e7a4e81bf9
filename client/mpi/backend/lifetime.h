// The families (see family.h) that wrappers.cc uses for the calls that begin, pause and end the
// measuring of a rank's MPI.

#pragma once

#include <optional>

#include "client/mpi/backend/family.h"
#include "client/record/notice.h"

namespace ranktap::mpi::RANKTAP_MPI {

// Learns about the world, tells the agent, and turns measuring on.
void OnInitialized();

struct Init {
  // One form of MPI_Init may call the other.
  static inline constinit bool entered = false;

  [[gnu::always_inline]] static int Intercept(CallKey key, auto bare, auto... arguments) {
    if (std::exchange(entered, true)) return bare(arguments...);
    record::BeforeMpiInit();
    // A rank's time starts when this returns, unless a region has started it already.
    std::optional<Call::Timer> timer;
    if (record::t_recorder != nullptr) timer.emplace(Call::Always(*record::t_recorder, key));
    const int error = bare(arguments...);
    if (error != MPI_SUCCESS) return error;
    OnInitialized();
    if (!timer && record::t_recorder != nullptr)
      Call::Always(*record::t_recorder, key).CountUntimed();
    return error;
  }
};

struct SessionInit {
  static int Intercept(CallKey /*key*/, auto bare, auto... arguments) {
    static constinit std::atomic<bool> said;
    if (CurrentMode() == Mode::kOff && record::IsMeasured() && !said.exchange(true)) {
      record::NoticeForJob(
          "the program uses MPI Sessions; only its calls between MPI_Init and MPI_Finalize are "
          "measured");
    }
    return bare(arguments...);
  }
};

struct Finalize {
  [[gnu::always_inline]] static int Intercept(CallKey key, auto bare) {
    if (CurrentMode() == Mode::kOff) return bare();
    std::optional<Call::Timer> timer;
    if (const Call call = Call::Of(key, Role::kFinalize)) timer.emplace(call);
    const int error = bare();
    timer.reset();
    SetMode(Mode::kOff);

    if (error == MPI_SUCCESS) record::AfterMpiFinalize();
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
