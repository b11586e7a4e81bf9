// Works out a job's id and description, from a rank's segment and the environment that the agent
// inherited. The Agent uses it to tell which job a rank belongs to.

#pragma once

#include <cstdint>
#include <string>

#include "client/segment/layout.h"
#include "core/config/settings.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

// The job of the process `pid`, which was launched under `job_key`.
std::string JobId(uint64_t job_key, int pid, const segment::Header& header);

v1::Job DescribeJob(const std::string& id, const segment::Header& header, const Settings& settings);

// The program's file name or, for Python, the script's. It may be any bytes.
std::string ProgramName(const segment::Header& header);

}  // namespace ranktap::agent
