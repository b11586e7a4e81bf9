// The sections of `ranktap report`, which RenderReport() joins, and the formatting that they share.
// A section returns an empty text if it has nothing to say.

#pragma once

#include <string>

#include "cli/report/report.h"
#include "cli/terminal/terminal.h"
#include "core/wire/source.h"

namespace ranktap::cli {

using Section = std::string(const ReportData& data, const ReportOptions& options);

Section FindingsSection;
Section StacksSection;
Section PulseSection;
Section HottestSection;
Section CallersSection;
Section AccountSection;
Section FileTimesSection;
Section ThreadsSection;
Section GpusSection;
Section EfficiencySection;
Section RanksSection;
Section EpochsSection;
Section ValuesSection;
Section MarksSection;
Section RegionsSection;
Section FunctionsSection;
Section FilesSection;
Section SitesSection;
Section ComputeSection;
Section PeersSection;
Section CommunicatorsSection;
Section HistogramsSection;

// The ranks' notices, up to so many.
std::string NoticeLines(const ReportData& data, size_t most);
// Whether the time in MPI by caller is worth showing. With few looks, the exact sites say more.
bool HasEnoughLooks(const ReportData& data);
// What the share of a region, function or site is of: all ranks' time, with threads added up.
uint64_t WholeTime(const Rows& rows);

// A table under its title, and a line for the `total` less its own rows that it leaves out.
std::string Titled(const std::string& title, const TextTable& table, size_t total);

// "1.20 s [3]": a time, and the rank that holds it.
std::string MaxTime(const Spread& spread);
// A rank that lacks the row spent no time there.
std::string MinTime(const Spreads& figures, Metric metric, int ranks);
std::string MeanTime(const Spread& spread, int ranks);
// "-" for none.
std::string BytesOrDash(uint64_t bytes);

}  // namespace ranktap::cli
