// What the program has told of itself: its epochs, values and marks.

#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "core/model/path.h"
#include "core/text/text.h"

namespace ranktap::cli {
namespace {

void AddEpochs(const Rows& rows, uint64_t parent, size_t depth, size_t top, TextTable& table,
               size_t& total) {
  for (const Rows::Row* epoch : rows.Children(parent, v1::KIND_EPOCH)) {
    const Spreads& figures = epoch->figures;
    if (++total <= top) {
      table.Add({std::string(2 * depth, ' ') + epoch->about.name(),
                 FormatCount(figures[kCalls].max), MeanTime(figures[kTime], rows.ranks()),
                 MaxTime(figures[kTime]),
                 FormatShare(figures[kMpiTime].total, figures[kTime].total),
                 BytesOrDash(figures[kSentBytes].total)});
    }
    AddEpochs(rows, epoch->about.id(), depth + 1, top, table, total);
  }
}

}  // namespace

std::string EpochsSection(const ReportData& data, const ReportOptions& options) {
  TextTable table({"epoch", ">visits", ">mean time", ">max [rank]", ">in MPI", ">sent"});
  size_t total = 0;
  AddEpochs(data.rows, data.rows.top(), 0, options.top, table, total);
  return Titled("EPOCHS: --epoch NAME gives the profile of one", table, total);
}

std::string ValuesSection(const ReportData& data, const ReportOptions& options) {
  const auto values = data.rows.Children(0, v1::KIND_VALUE);
  TextTable table({"value", ">mean", ">min [rank]", ">max [rank]", ">ranks", ">updates"});
  size_t total = 0;
  for (const Rows::Row* value : values) {
    if (value->about.name() == kProgressName || ++total > options.top) continue;
    const Spread& spread = value->figures[kValue];
    const auto held = [](uint64_t word, int rank) {
      return absl::StrCat(FormatNumber(NumberIn(word, kValue)), " [", rank, "]");
    };
    table.Add({value->about.name(),
               FormatNumber(NumberIn(spread.total, kValue) / value->about.ranks()),
               held(spread.min, spread.min_rank), held(spread.max, spread.max_rank),
               FormatCount(value->about.ranks()), FormatCount(value->figures[kCalls].max)});
  }
  return Titled("VALUES: the latest of each rank", table, total);
}

std::string MarksSection(const ReportData& data, const ReportOptions& options) {
  std::vector<v1::Event> marks = data.events;
  std::erase_if(marks, [](const v1::Event& event) { return event.kind() != v1::Event::MARK; });
  TextTable table({">at", ">rank", "mark"});
  for (size_t i = marks.size() - std::min(marks.size(), options.top); i < marks.size(); ++i)
    table.Add({FormatTime(marks[i].time_ns()), absl::StrCat(marks[i].rank()), marks[i].text()});
  return Titled(marks.size() > table.size() ? "MARKS, the latest" : "MARKS", table, marks.size());
}

}  // namespace ranktap::cli
