#include "client/segment/reader.h"

#include <algorithm>

namespace ranktap::segment {

void Reader::Read(uint64_t now) {
  const Header& header = view_.header();
  if (const uint64_t stopped_at = header.stopped_at.load(); stopped_at != 0) now = stopped_at;
  Figures vitals;
  vitals[kTreeTime] = view_.Nanoseconds(header.tree_ticks.Read());
  for (Offset offset : view_.Threads()) {
    const Thread& thread = *view_.At<Thread>(offset);
    KnownThread& known =
        threads_.try_emplace(offset, KnownThread{{view_, thread, row_index_}}).first->second;
    for (Offset record : view_.RecordsAfter(thread, known.newest_record))
      Discover(known.newest_record = record, known.reader);
    known.reader.Read(now, offset == header.main_thread.load(), vitals);
  }
  ReadValues();
  if (const uint64_t started_at = header.started_at; started_at != 0)
    vitals[kTime] = view_.Nanoseconds(now - std::min(now, started_at));
  for (Metric metric : kAllMetrics) vitals_[metric] = std::max(vitals_[metric], vitals[metric]);
}

std::vector<Figures> Reader::SumRows() const {
  std::vector<Figures> rows(row_index_.keys.rows().size());
  for (const auto& [offset, known] : threads_) known.reader.AddTo(rows);
  for (const auto& [row, value] : values_) {
    rows[row][kCalls] = value.settings;
    rows[row].SetNumber(kValue, value.number);
  }
  return rows;
}

Profile Reader::SumProfile() const {
  Profile profile;
  for (const Figures& figures : SumRows()) profile[KeyAt(profile.rows().size())] = figures;
  return profile;
}

void Reader::Discover(Offset offset, ThreadReader& reader) {
  const Record& record = *view_.At<Record>(offset);
  if (record.kind != Kind::kMark && record.kind != Kind::kValue) return reader.Add(offset);
  if (row_index_.sole_profiler) return;
  if (record.kind == Kind::kMark && view_.At<Mark>(offset) != nullptr)
    marks_.push_back(view_.At<Mark>(offset));
  if (record.kind == Kind::kValue && view_.At<Value>(offset) != nullptr) {
    const uint64_t path = row_index_.Declare(0, PathKind::kValue, view_.NameAt(record.name));
    values_[row_index_.Place({path}, true)].of_threads.push_back(view_.At<Value>(offset));
  }
}

void Reader::ReadValues() {
  for (auto& [row, known] : values_) {
    uint64_t settings = 0;
    const Value* latest = known.of_threads.front();
    for (const Value* value : known.of_threads) {
      settings += value->settings.Read();
      if (value->set_at > latest->set_at) latest = value;
    }
    known.settings = std::max(known.settings, settings);
    known.number = latest->number.Read();
    if (view_.NameAt(latest->name) == kProgressName) progress_ = latest;
  }
}

}  // namespace ranktap::segment
