// Gets ranktap's variables to every rank that Open MPI starts, through what Open MPI calls a fork
// agent, and from version 5 an exec agent (no relation of ranktap's agent).
// RankEnvironment::ForLauncher() uses it.
#pragma once

#include <string>

#include "cli/launch/launcher.h"

namespace ranktap::cli {

// The variables that make Open MPI give every rank, on any node, `ours`, the library and the
// folder of the Python package.
//
// It forwards only its own variables. -x covers one context of an MPMD line, and cannot reach an
// mpirun inside a script; mca_base_env_list is fatal beside a user's -x. What is left is a fork
// agent: a command that it puts in front of each rank. That must exist on every node, where ranktap
// may not, so it is bash, running a script that travels in a variable.
Variables ForkAgentVariables(const Variables& ours, const std::string& library,
                             const std::string& python);

}  // namespace ranktap::cli
