// The variables that let ranks be measured inside Apptainer's containers. RankEnvironment adds the
// first kind to every launch, and `ranktap env` prints both.

#pragma once

#include <string>

#include "cli/launch/launcher.h"

namespace ranktap::cli {

// Apptainer passes the environment on, but shows a container only the folders that it is told to.
// `ours` are the variables for the ranks, which name the home and the connection file.
Variables ForApptainer(const Variables& ours, const std::string& library);

// Takes the binds out again if the command asks for a writable container, which would not start
// with a bind that its image has no place for.
void SpareWritableContainer(const Words& command, Variables& variables);

// With --cleanenv, it passes on only the variables that have its prefix.
Variables ForCleanApptainer(const Variables& ours, const std::string& library);

}  // namespace ranktap::cli
