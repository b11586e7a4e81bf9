#include "cli/report/sections.h"
#include "core/text.h"

namespace ranktap::cli {

std::string FunctionsSection(const ReportData& data, const ReportOptions& options) {
  const Rows& rows = data.rows;
  const auto functions = rows.Children(0, v1::KIND_FUNCTION, options.order);
  uint64_t all = 0;
  for (const Rows::Row* function : functions) all += function->figures[kTime].total;
  TextTable table({"function", ">calls", ">of MPI", ">mean time", ">min [rank]", ">max [rank]",
                   ">sent", ">received"});
  for (size_t i = 0; i < std::min(functions.size(), options.top); ++i) {
    const Spreads& figures = functions[i]->figures;
    table.Add({functions[i]->about.name(), FormatCount(figures[kCalls].total),
               FormatShare(figures[kTime].total, all), MeanTime(figures[kTime], rows.ranks()),
               MinTime(figures, kTime, rows.ranks()), MaxTime(figures[kTime]),
               BytesOrDash(figures[kSentBytes].total), BytesOrDash(figures[kReceivedBytes].total)});
  }
  return Titled("MPI FUNCTIONS: times are per rank; calls and bytes are totals", table,
                functions.size());
}

}  // namespace ranktap::cli
