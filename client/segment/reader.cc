#include "client/segment/reader.h"

#include <algorithm>

namespace ranktap::segment {

void Reader::Read(uint64_t now) {
  const Header& header = view_.header();
  if (const uint64_t stopped_at = header.stopped_at.load(); stopped_at != 0) now = stopped_at;
  sheet_.vitals[kTreeTime] =
      std::max(sheet_.vitals[kTreeTime], view_.Nanoseconds(header.tree_ticks.Read()));
  for (Offset offset : view_.Threads()) {
    const Thread& thread = *view_.At<Thread>(offset);
    KnownThread& known =
        threads_.try_emplace(offset, KnownThread{{view_, thread, sheet_}}).first->second;
    for (Offset record : view_.RecordsAfter(thread, known.newest_record))
      Discover(known.newest_record = record, known.reader);
    known.reader.Read(now, offset == header.main_thread.load());
  }
  ReadValues();
  if (const uint64_t started_at = header.started_at; started_at != 0)
    sheet_.vitals[kTime] =
        std::max(sheet_.vitals[kTime], view_.Nanoseconds(now - std::min(now, started_at)));
}

void Reader::Discover(Offset offset, ThreadReader& reader) {
  const Record& record = *view_.At<Record>(offset);
  if (record.kind != Kind::kMark && record.kind != Kind::kValue) return reader.Add(offset);
  if (sheet_.sole_profiler) return;
  if (record.kind == Kind::kMark && view_.At<Mark>(offset) != nullptr)
    marks_.push_back(view_.At<Mark>(offset));
  if (record.kind == Kind::kValue && view_.At<Value>(offset) != nullptr) {
    const uint64_t path = sheet_.Declare(0, PathKind::kValue, view_.NameAt(record.name));
    values_[sheet_.Place({path}, true)].push_back(view_.At<Value>(offset));
  }
}

void Reader::ReadValues() {
  for (const auto& [row, values] : values_) {
    uint64_t settings = 0;
    const Value* latest = values.front();
    for (const Value* value : values) {
      settings += value->settings.Read();
      if (value->set_at > latest->set_at) latest = value;
    }
    Figures& figures = sheet_.profile.At(row);
    figures[kCalls] = std::max(figures[kCalls], settings);
    figures.SetNumber(kValue, latest->number.Read());
    if (view_.NameAt(latest->name) == kProgressName) progress_ = latest;
  }
}

}  // namespace ranktap::segment
