// The targets for what an agent reads of another process. targets.cc lists them.

#pragma once

#include <string>
#include <vector>

namespace ranktap::fuzz {

// The input is the text of every file of /proc and /sys.
void Proc(const std::string& input);
std::vector<std::string> ProcSeeds();

// The input is a Python's memory.
void Python(const std::string& input);
std::vector<std::string> PythonSeeds();

}  // namespace ranktap::fuzz
