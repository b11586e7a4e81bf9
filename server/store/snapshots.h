#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "core/table.h"
#include "server/store/store.h"

namespace ranktap::store {

// Visits each rank's latest profile, in order of rank, with paths for all its rows. It holds only a
// few at a time, and lets other transactions in between, so `visit` may be slow.
absl::Status ForEachProfile(Store& store, const std::string& job, Paths& paths,
                            absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit);

// The path with this id, or an empty one.
const v1::Path& PathOf(const Paths& paths, uint64_t id);

}  // namespace ranktap::store
