// Phrases that describe a job, so that `ranktap jobs`, `report`, `top` and other commands all word
// them alike.

#pragma once

#include <string>

#include "core/model/figures.h"
#include "core/model/job_end.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::cli {

// "running"; or "suspended" or "damaged", which say more than its state.
std::string StateOf(const v1::Job& job);

// "42%"; or "~42%" for an estimate, or "?".
std::string MpiShareOf(const Figures& vitals, bool is_estimate);

// "2026-03-01 14:05:09".
std::string LocalTime(const google::protobuf::Timestamp& time);
// "42% (420 of 1,000) at 3.20 a second; 181 s left, until 2026-03-01 14:05:09".
std::string ProgressOf(const v1::Job& job);
// "lmp (3fa2c01d9e77): finished, 61.2 s, 2 ranks on 1 node".
std::string Headline(const v1::Job& job);

}  // namespace ranktap::cli
