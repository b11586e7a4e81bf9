// The environment variables that get a job measured, by preloading the library and passing on the
// settings. `ranktap run` and `ranktap doctor` start commands with them; `ranktap env` prints them.

#pragma once

#include "absl/status/statusor.h"
#include "cli/flags/command.h"
#include "cli/launch/child.h"
#include "cli/launch/launcher.h"

namespace ranktap::cli {

// What a program needs even if it is not measured: the way to the Python package.
Variables ForAnyProgram();

// The invocation's settings, however they were given, for ranks and agents.
Variables SettingsAsVariables(const Invocation& invocation);

struct RankEnvironment {
  static absl::StatusOr<RankEnvironment> For(const Invocation& invocation);

  // For a process that is a rank itself.
  Variables ForRank() const;
  // For whatever will start a launcher.
  Variables ForLauncher() const;
  // A command that may be a launcher, with ForLauncher().
  Launch ToLaunch(const Words& command) const;

  std::string library;
  Variables ours;             // All begin with RANKTAP_.
  bool sets_up_tree = false;  // In MPI_Init.
};

// Whether the command is sure to start only ranks that have the library, so that a collective of
// ours cannot hang. A preload can fail on one node; a program that links the library cannot start
// without it.
bool AllRanksHaveTheLibrary(const Words& command);

}  // namespace ranktap::cli
