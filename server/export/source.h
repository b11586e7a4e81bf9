// What the writer of every export format reads a job from, and writes the file's bytes to.
// ExportJob (server/rpc/streams.cc) makes a Source and hands it to the writer.

#pragma once

#include <functional>
#include <span>
#include <string>

#include "absl/container/node_hash_map.h"
#include "absl/time/time.h"
#include "server/export/cell.h"
#include "server/store/history.h"
#include "server/store/snapshots.h"

namespace ranktap::exporting {

// Takes the next piece of a file, which may be empty, and how much of the work is done. A failure
// ends the export.
using Sink = std::function<absl::Status(std::string piece, float progress)>;

// A path, with all that exports say of it. Its text is valid UTF-8.
struct Label {
  // Not under a region: the function as a whole, or the root.
  bool is_top() const { return parent == nullptr || parent->path.kind() == v1::KIND_EPOCH; }
  // Of the default profiler, over the whole run.
  bool is_plain() const { return epoch.empty() && profiler.empty(); }

  v1::Path path;
  const Label* parent = nullptr;
  std::string name;
  Names regions;
  Names epoch;
  std::string profiler;
};

// One job on its way into a file. Its ranks and its history pass through, so that memory does not
// grow with them.
class Source {
 public:
  Source(store::Store& store, v1::Job job, Sink sink)
      : store_(store), job_(std::move(job)), sink_(std::move(sink)) {}

  store::Store& store() const { return store_; }
  const v1::Job& job() const { return job_; }
  // As far as ForEachRank() has come.
  store::Paths& paths() { return paths_; }
  const Label& LabelOf(uint64_t path);

  // Each rank, with its rows of these kinds.
  absl::Status ForEachRank(std::span<const v1::Kind> kinds,
                           absl::FunctionRef<absl::Status(const v1::Rank&, const Profile&)> visit);
  // The history, in at most 512 steps. Of more than a few ranks, the vitals come summed.
  static constexpr int kFewRanks = 64;
  absl::Status ForEachStep(
      absl::FunctionRef<absl::Status(const v1::TimeRange&, const Window&)> visit);
  absl::StatusOr<std::vector<v1::Event>> Events();
  // As from ListInspections.
  absl::StatusOr<std::vector<v1::Inspection>> Inspections();
  // Reads the paths that the job has now.
  absl::Status LoadPaths();

  // The file's next bytes go here.
  std::string& text() { return text_; }
  // Passes them on once there are enough. `done` is of the present stage.
  absl::Status Pass(double done = 0);
  absl::Status Finish();
  // The work that follows is this part of the whole, for the sake of progress.
  void BeginStage(double from, double to) { stage_ = {from, to}, done_ = 0; }

 private:
  store::Store& store_;
  const v1::Job job_;
  const Sink sink_;
  store::Paths paths_;
  absl::node_hash_map<uint64_t, Label> labels_;
  std::string text_;
  std::pair<double, double> stage_ = {0, 1};
  double done_ = 0;
  absl::Time passed_at_;
};

}  // namespace ranktap::exporting
