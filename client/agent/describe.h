// Works out a job's id and description, from a rank and the environment that the agent inherited.
// The Agent uses it to tell which job a rank belongs to.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "client/segment/layout.h"
#include "core/config/settings.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

std::string JobIdOf(uint64_t key);

// The key of the job of the process `pid`, which was launched under `job_key`.
uint64_t KeyOfJob(uint64_t job_key, int pid, const segment::Header& header);

// `arguments` are those of one rank.
v1::Job DescribeJob(const std::string& id, const std::vector<std::string>& arguments, int ranks,
                    const std::string& mpi_library, const Settings& settings);

std::vector<std::string> ArgumentsIn(const segment::Header& header);
std::string MpiLibraryIn(const segment::Header& header);

// The program's file name or, for Python, the script's. It may be any bytes.
std::string ProgramName(const std::vector<std::string>& arguments);

}  // namespace ranktap::agent
