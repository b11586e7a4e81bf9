// Splits the time in collectives into waiting for others and transfer, from samples of single
// calls. A Batch adds the samples, and Examine() reads the result.
//
// In a call that no rank leaves until all have come, the rank that took least came last, and its
// time is the transfer. That needs no common clock, and finds ranks that take turns being slow.

#pragma once

#include <optional>

#include "core/model/table.h"
#include "ranktap/v1/ingest.pb.h"
#include "ranktap/v1/store.pb.h"

namespace ranktap::diagnose {

// Each rank's part of a sample must be given once. See v1::Window.
void AddSamples(const Summary& samples, v1::Diagnosis& diagnosis);

// `functions` has the whole run's rows. Empty if no sample is whole.
std::optional<v1::Waiting> WaitingOf(const v1::Diagnosis& diagnosis, const Summary& functions,
                                     int ranks);

}  // namespace ranktap::diagnose
