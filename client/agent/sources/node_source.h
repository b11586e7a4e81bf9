// The source of what a rank's node does to it. See NodeWatch.

#pragma once

#include "client/agent/sources/node_watch.h"
#include "client/agent/sources/source.h"

namespace ranktap::agent {

class NodeSource : public Source {
 public:
  explicit NodeSource(const Subject& rank)
      : watch_(*rank.watches.node), place_(watch_.Add(rank.process.pid())) {
    watch_.Start();
  }

  void Read(Figures& totals) override { totals.Merge(watch_.TotalsOf(place_)); }

 private:
  NodeWatch& watch_;
  const size_t place_;
};

}  // namespace ranktap::agent
