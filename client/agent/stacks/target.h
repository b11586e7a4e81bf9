// A rank to look into, as the Inspector hands it to the Sampler and to TakeStacks().

#pragma once

#include <sys/types.h>

#include <string>

namespace ranktap::agent {

struct Target {
  int rank;
  pid_t pid;
  std::string place;  // What its segment tells, for when nothing else can be read.
};

// A clause that names the setting by which the system forbids reading a rank.
std::string WhyHidden();

}  // namespace ranktap::agent
