#include "cli/report/sections.h"
#include "core/model/path.h"
#include "core/text/text.h"

namespace ranktap::cli {

namespace {

// The functions that communicate, or those that use files.
std::string Functions(const ReportData& data, const ReportOptions& options, bool of_files) {
  const Rows& rows = data.rows;
  auto functions = rows.Children(rows.top(), v1::KIND_FUNCTION, options.order);
  std::erase_if(functions, [=](const Rows::Row* row) {
    return IsFileFunction(row->about.name()) != of_files;
  });
  TextTable table({"function", ">calls", ">share", ">mean time", ">min [rank]", ">max [rank]",
                   of_files ? ">written" : ">sent", of_files ? ">read" : ">received"});
  for (size_t i = 0; i < std::min(functions.size(), options.top); ++i) {
    const Spreads& figures = functions[i]->figures;
    table.Add({functions[i]->about.name(), FormatCount(figures[kCalls].total),
               FormatShare(figures[kTime].total, WholeTime(rows)),
               MeanTime(figures[kTime], rows.ranks()), MinTime(figures, kTime, rows.ranks()),
               MaxTime(figures[kTime]),
               BytesOrDash(figures[of_files ? kWrittenBytes : kSentBytes].total),
               BytesOrDash(figures[of_files ? kReadBytes : kReceivedBytes].total)});
  }
  return Titled(of_files ? "FILE I/O through MPI"
                         : "MPI FUNCTIONS: times are per rank; calls and bytes are totals",
                table, functions.size());
}

}  // namespace

std::string FunctionsSection(const ReportData& data, const ReportOptions& options) {
  return Functions(data, options, false);
}

std::string FilesSection(const ReportData& data, const ReportOptions& options) {
  return Functions(data, options, true);
}

}  // namespace ranktap::cli
