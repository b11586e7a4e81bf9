// A Source measures a rank from outside, with no help from the library in it. Each Rank has one of
// every kind, and reads them once a period.
//
// To add one, write its file and put it in the list in sources.cc. It gets its metrics from
// DeclareMetric(). The store, the API, the exports and the page then take them by name.

#pragma once

#include <cstdint>
#include <functional>

#include "client/agent/proc/process.h"
#include "client/segment/view.h"
#include "core/model/figures.h"
#include "core/model/path.h"
#include "core/model/table.h"
#include "core/wire/metric_names.h"
#include "ranktap/v1/model.pb.h"

namespace ranktap::gpu {
class GpuWatch;
}  // namespace ranktap::gpu

namespace ranktap::agent {

class AccountWatch;
class NodeWatch;

// What the ranks of a node share. Each is null where nothing may look at the rank.
struct Watches {
  AccountWatch* account = nullptr;
  NodeWatch* node = nullptr;
  gpu::GpuWatch* gpus = nullptr;
};

// What a source is given. It outlives the source, which is made when the rank starts.
struct Subject {
  const Process& process;
  std::function<uint64_t()> cpu_nanoseconds;  // Since the rank started.
  pid_t main_thread = 0;
  const segment::View* view = nullptr;  // Null if it has no segment.
  Watches watches;
};

// Gives the id of a path with no parent, and has its name sent.
using PathNamer = std::function<uint64_t(PathKind kind, const std::string& name)>;

class Source {
 public:
  virtual ~Source() = default;

  // Sets its metrics to their values since the rank started. `totals` has the rank's time, its time
  // in MPI, and what the sources before it have set. It must not block. It is not called once the
  // process has exited, and a value lower than the last is ignored.
  virtual void Read(Figures& totals) = 0;
  // Adds what it knows besides figures.
  virtual void Describe(v1::Rank& /*rank*/) const {}
  // Adds rows of its own to the rank's snapshot.
  virtual void AddRows(const PathNamer& /*name*/, Profile& /*rows*/) const {}
  // The rank has exited, or is no longer observed.
  virtual void End() {}
};

}  // namespace ranktap::agent
