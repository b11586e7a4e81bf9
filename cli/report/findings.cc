// What is or was wrong.

#include "absl/strings/str_cat.h"
#include "cli/report/sections.h"
#include "cli/report/words.h"
#include "core/text/text.h"
#include "core/wire/finding.h"

namespace ranktap::cli {

std::string FindingsSection(const ReportData& data, const ReportOptions& options) {
  if (data.findings.empty()) return "";
  std::string text = "FINDINGS\n";
  for (size_t i = 0; i < std::min(data.findings.size(), options.top); ++i) {
    const v1::Finding& finding = data.findings[i];
    const std::string span = finding.end_ns() == 0
                                 ? "since " + FormatTime(finding.begin_ns())
                                 : absl::StrCat("from ", FormatTime(finding.begin_ns()),
                                                ", ended at ", FormatTime(finding.end_ns()));
    absl::StrAppend(&text, KindOf(finding), ", ", span,
                    finding.cost_ns() > 0 ? ", costs " + FormatTime(finding.cost_ns()) : "", "\n",
                    Wrap("  ", finding.text()));
    for (const std::string& line : finding.evidence()) text += Wrap("    - ", line);
    if (finding.end_ns() == 0) text += Wrap("  Try: ", finding.advice());
  }
  return text + (data.findings.size() > options.top
                     ? absl::StrCat("and ", data.findings.size() - options.top, " more\n")
                     : "");
}

}  // namespace ranktap::cli
