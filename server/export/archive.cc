// All that the store has of a job. server/ingest/import.cc reads it.

#include "core/wire/archive.h"

#include "core/os/status.h"
#include "server/export/formats.h"
#include "server/export/source.h"

namespace ranktap::exporting {
namespace {

class Packer {
 public:
  explicit Packer(Source& source) : source_(source) {}

  v1::ArchivePart& part() { return part_; }

  // Moves `item` into one of the part's lists, and writes the part once it is large.
  template <class Item>
  absl::Status Add(Item& item, Item* place) {
    constexpr size_t kPartBytes = 1 << 20;
    place->Swap(&item);
    return (bytes_ += place->ByteSizeLong()) < kPartBytes ? absl::OkStatus() : Write();
  }

  absl::Status Write(bool is_last = false) {
    ++parts_;
    if (is_last) part_.set_parts(parts_);
    ASSIGN_OR_RETURN(const std::string record, Pack(std::exchange(part_, {})));
    source_.text() += Framed(record);
    bytes_ = 0;
    return source_.Pass();
  }

 private:
  Source& source_;
  v1::ArchivePart part_;
  size_t bytes_ = 0;
  int64_t parts_ = 0;
};

absl::Status PackHistory(Source& source, Packer& packer) {
  const std::string& job = source.job().id();
  std::vector<store::Piece> pieces;
  RETURN_IF_ERROR(source.store().Read([&](store::Tables& tables) {
    for (int level = 0; level < store::kLevels; ++level) {
      for (int64_t step : tables.ListSteps(job, level, 0, INT64_MAX))
        pieces.push_back({level, step});
    }
    return absl::OkStatus();
  }));
  source.BeginStage(0.5, 0.9);
  for (const store::Piece& piece : pieces) {
    v1::Window window;
    RETURN_IF_ERROR(source.store().Read([&](store::Tables& tables) {
      window = store::ReadPieces(tables, job, {&piece, 1}, store::Detail::ByRank()).Encode();
      return absl::OkStatus();
    }));
    if (window.nodes().empty()) continue;  // It has been forgotten meanwhile.
    v1::ArchivePart::Step& step = *packer.part().add_steps();
    step.set_level(piece.level);
    step.set_index(piece.step);
    RETURN_IF_ERROR(packer.Add(window, step.mutable_window()));
    RETURN_IF_ERROR(source.Pass(static_cast<double>(&piece - pieces.data()) /
                                static_cast<double>(pieces.size())));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteArchive(Source& source, const std::string& /*table*/) {
  const std::string& id = source.job().id();
  source.text() = kArchive.Header();
  Packer packer(source);
  const auto delivery = [&] { return packer.part().mutable_delivery(); };
  ASSIGN_OR_RETURN(const std::vector<v1::Inspection> inspections, source.Inspections());
  *packer.part().mutable_job() = source.job();
  packer.part().mutable_inspections()->Add(inspections.rbegin(), inspections.rend());
  RETURN_IF_ERROR(source.store().Read([&](store::Tables& tables) {
    *packer.part().mutable_diagnosis() = tables.GetDiagnosis(id);

    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(packer.Write());

  source.BeginStage(0, 0.5);
  RETURN_IF_ERROR(
      store::ForEachSnapshot(source.store(), id, source.paths(), [&](v1::Snapshot& snapshot) {
        RETURN_IF_ERROR(
            source.Pass(static_cast<double>(snapshot.rank().rank()) / source.job().ranks()));
        return packer.Add(snapshot, delivery()->add_snapshots());
      }));
  RETURN_IF_ERROR(PackHistory(source, packer));
  // After the history, so that a running job's journals can add nothing to it a second time.
  RETURN_IF_ERROR(source.store().Read([&](store::Tables& tables) {
    for (v1::ArchivePart::Counted& span : tables.ListCounted(id))
      packer.part().add_counted()->Swap(&span);
    return absl::OkStatus();
  }));
  source.BeginStage(0.9, 1);
  for (const v1::Inspection& inspection : inspections)
    RETURN_IF_ERROR(store::ForEachAnswer(
        source.store(), id, inspection.id(),
        [&](v1::Stacks stacks) { return packer.Add(stacks, delivery()->add_stacks()); }));
  ASSIGN_OR_RETURN(std::vector<v1::Event> events, source.Events());
  for (v1::Event& event : events) RETURN_IF_ERROR(packer.Add(event, delivery()->add_events()));
  // Last, since a running job may have gained some meanwhile.
  RETURN_IF_ERROR(source.LoadPaths());
  for (auto& [unused, path] : source.paths())
    RETURN_IF_ERROR(packer.Add(path, delivery()->add_paths()));
  return packer.Write(true);
}

}  // namespace ranktap::exporting
