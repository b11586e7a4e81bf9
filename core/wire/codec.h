// Converts tables and paths (see core/model) to and from the protos in which they are sent and
// stored. The agent, the collector and the commands all use it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/model/path.h"
#include "core/model/table.h"
#include "core/wire/metric_names.h"
#include "ranktap/v1/ingest.pb.h"

namespace ranktap {

// Delivery.version.
inline constexpr uint32_t kWireVersion = 1;

// The ids of the inspections that last a whole run.
inline constexpr uint64_t kWholeRunSample = 1;
inline constexpr uint64_t kWholeRunCallers = 4;

using FigureMap = google::protobuf::Map<std::string, uint64_t>;
using SpreadMap = google::protobuf::Map<std::string, v1::Spread>;

// Leaves out columns of zeros.
v1::Table Encode(const Profile& profile);
v1::Table Encode(const Summary& summary);
FigureMap Encode(const Figures& figures);
SpreadMap Encode(const Spreads& spreads);

// Fails unless every list in `table` is empty or has one entry a row, or if it has too many
// metrics.
absl::Status Validate(const v1::Table& table);

// Entries that a table lacks read as zero. A metric that DeclareMetric() refuses is skipped.
Profile DecodeProfile(const v1::Table& table);
// Only the rows of these paths.
Profile DecodeProfile(const v1::Table& table, absl::FunctionRef<bool(uint64_t path)> is_wanted);
Summary DecodeSummary(const v1::Table& table);
Summary DecodeSummary(const v1::Table& table, absl::FunctionRef<bool(uint64_t path)> is_wanted);
// As summary.Merge(DecodeSummary(table)), with no table in between.
void MergeInto(Summary& summary, const v1::Table& table);
Figures Decode(const FigureMap& map);
Spreads Decode(const SpreadMap& map, uint64_t ranks);

v1::Path Encode(const Path& path);
Path Decode(const v1::Path& path);

// A path with its id filled in.
v1::Path MakePath(uint64_t parent, v1::Kind kind, absl::string_view name, uint64_t offset = 0);

}  // namespace ranktap
