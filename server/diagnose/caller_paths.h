// The paths of calls by which a job is known to come to its MPI calls. Where a site serves several
// uses, as in a wrapper layer, findings ask it for the caller that tells one use from the others.
// ListRows asks it for a name where a site has none.

#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ranktap/v1/ingest.pb.h"
#include "server/store/tables.h"

namespace ranktap::diagnose {

class CallerPaths {
 public:
  // From the callers of some of the job's nodes.
  static CallerPaths Of(store::Tables& tables, const v1::Job& job);

  // Takes the stacks that end in an MPI call: callers, or the stacks of ranks that stand still.
  void Add(const v1::Stacks& stacks);

  // These give "main.c:39 run > solve_pressure, through comm.c:15 global_or"; or nothing, if the
  // site says as much.
  //
  // Sets the caller in the place of each standing rank whose stack the heartbeat has.
  void NameCallers(v1::Heartbeat& heartbeat) const;
  // Of the path to `function` in which one rank's time most exceeds another's.
  std::string WhereLonger(const std::string& function, int rank, int other) const;

  // For a site in stripped code, the nearest caller that has a name, if all its paths agree.
  std::string NameAbove(const std::string& module, uint64_t offset) const;

 private:
  struct Step {
    bool operator<(const Step& other) const { return place < other.place; }
    bool operator==(const Step& other) const { return place == other.place; }

    std::string place;
    std::string function;  // Empty if it has no name.
    bool has_line = false;
  };
  using Path = std::vector<Step>;  // From the outermost caller to the site.

  struct Use {
    std::map<int, uint64_t> time_ns;  // By rank.
    uint64_t all_ns = 0;
    bool is_stood_in = false;
  };
  using Site = std::map<Path, Use>;

  // Returns the MPI function, or nothing if the stack does not end in one that has a caller.
  static std::string Follow(const v1::Stacks& stacks, const v1::Stacks::Stack& stack, Path& path);
  static std::string CallerOf(const Path& path, const Site& site);

  std::map<std::pair<std::string, std::string>, Site> sites_;  // By their place and function.
  std::map<std::pair<std::string, uint64_t>, std::set<std::string>> names_above_;
};

}  // namespace ranktap::diagnose
