#include "client/segment/reader.h"

#include <algorithm>

namespace ranktap::segment {

void Reader::Read(uint64_t now) {
  const Header& header = view_.header();
  if (const uint64_t stopped_at = header.stopped_at.load(); stopped_at != 0) now = stopped_at;
  Figures vitals = {{kTreeTime, view_.Nanoseconds(header.tree_ticks.Read())}};
  rows_.Select();
  for (Offset offset : view_.Threads()) {
    const Thread& thread = *view_.At<Thread>(offset);
    KnownThread& known =
        threads_.try_emplace(offset, KnownThread{{view_, thread, routes_, rows_}}).first->second;
    const std::vector<Offset> fresh = view_.RecordsAfter(thread, known.newest_record);
    known.reader.Add(fresh);
    for (Offset record : fresh) NoteMarkOrValue(known.newest_record = record);
    known.reader.Read(now, offset == header.main_thread.load(), vitals);
  }
  ReadValues();
  if (const uint64_t started_at = header.started_at; started_at != 0)
    vitals.Set(kTime, view_.Nanoseconds(now - std::min(now, started_at)));
  vitals_.AdvanceTo(vitals);
}

std::span<const Figures> Reader::SumRows(Detail detail) const {
  std::vector<Figures>& sums = routes_.scratch().sums;
  sums.resize(std::max(sums.size(), rows_.rows().size()));
  const std::span rows(sums.data(), rows_.rows().size());
  for (Figures& row : rows) row.Clear();
  rows_.Select();
  for (const auto& [offset, known] : threads_)
    known.reader.AddTo(rows, detail, threads_.size() == 1);
  for (const auto& [row, value] : values_) {
    Figures& figures = rows[rows_.NumberOf(row)];
    figures.Set(kCalls, value.settings);
    figures.SetNumber(kValue, value.number);
  }
  return rows;
}

Profile Reader::SumProfile() const {
  Profile profile;
  for (const Figures& figures : SumRows()) profile[RowAt(profile.rows().size()).key] = figures;
  return profile;
}

void Reader::NoteMarkOrValue(Offset offset) {
  if (routes_.has_sole_profiler()) return;
  const Record& record = *view_.At<Record>(offset);
  if (record.kind == Kind::kMark && view_.At<Mark>(offset) != nullptr)
    marks_.push_back(view_.At<Mark>(offset));
  if (record.kind == Kind::kValue && view_.At<Value>(offset) != nullptr) {
    RowIndex& index = routes_.index();
    const Position row = index.Place(
        {index.Declare(0, PathKind::kValue, view_.NameAt(record.name))}, {.is_headline = true});
    rows_.Join(row);
    values_[row].of_threads.push_back(view_.At<Value>(offset));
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
