// The places from which a job calls MPI, with their source lines. The Node adds each new path, and
// the Unwinder asks which MPI function is called from an address.

#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "client/agent/stacks/module.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap::agent {

class Sites {
 public:
  // The offset that a site of this process goes by; see segment::SiteMerger. All copies that the
  // compiler has made of one line get the same.
  uint64_t Merge(pid_t pid, std::string_view function, std::string_view module, uint64_t offset);

  // Takes each new path, parents first, and fills in its source if it has one.
  void Meet(v1::Path& path, const std::string& module);

  // "MPI_Send at cg.f90:88 solve", or empty.
  std::string NameOf(uint64_t site) const;

  // The one MPI function that returns to this offset in any module, or empty. For any thread.
  std::string FunctionReturningTo(uint64_t offset) const;

 private:
  struct File {
    Module module;
    absl::flat_hash_map<uint64_t, uint64_t> merged;     // By the offset of a return address.
    absl::flat_hash_map<uint64_t, v1::Source> sources;  // By merged offset.
  };

  std::map<std::string, File, std::less<>> files_;
  absl::flat_hash_map<uint64_t, std::string> names_;  // Of functions and sites, by id.
  mutable absl::Mutex mutex_;
  absl::flat_hash_map<uint64_t, std::string> functions_ ABSL_GUARDED_BY(mutex_);  // By offset.
};

}  // namespace ranktap::agent
