// A Source measures a rank from outside, with no help from the library in it. Each Rank has one of
// every kind, and reads them once a period.
//
// To add one, write its file and put it in the list in sources.cc. It gets its metrics from
// DeclareMetric(). The store, the API, the exports and the page then take them by name.

#pragma once

#include <cstdint>
#include <functional>

#include "client/agent/proc/process.h"
#include "core/model/figures.h"
#include "core/wire/metric_names.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::agent {

// What a source is given. It outlives the source, which is made when the rank starts.
struct Subject {
  const Process& process;
  std::function<uint64_t()> cpu_nanoseconds;  // Since the rank started.
};

class Source {
 public:
  virtual ~Source() = default;

  // Sets its metrics to their values since the rank started. It must not block. It is not called
  // once the process has exited, and a value lower than the last is ignored.
  virtual void Read(Figures& totals) = 0;
  // Adds what it knows besides figures.
  virtual void Describe(v1::Rank& /*rank*/) const {}
};

}  // namespace ranktap::agent
