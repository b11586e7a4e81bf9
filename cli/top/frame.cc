#include "cli/top/frame.h"

#include <algorithm>
#include <map>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "cli/report/callers.h"
#include "cli/report/gpus.h"
#include "cli/report/words.h"
#include "core/text/text_table.h"
#include "core/wire/account.h"
#include "core/wire/codec.h"
#include "core/wire/finding.h"
#include "core/wire/observed.h"
#include "core/wire/rank_list.h"

namespace ranktap::cli::top {
namespace {

using Lines = std::vector<Line>;

void Append(Lines& lines, const std::string& text, Tone tone = Tone::kPlain) {
  for (std::string_view line : Split(text, "\n")) lines.push_back({std::string(line), tone});
}

// Its headings are its title. Empty if it has no rows.
Lines Tabled(const TextTable& table, const Layout& layout) {
  Lines lines;
  if (table.size() == 0) return lines;
  Append(lines, table.Render(layout.columns));
  lines.front().tone = Tone::kTitle;
  return lines;
}

Lines Head(const FrameData& shown, const Layout& layout) {
  const v1::Job& job = shown.job;
  const bool is_grave = job.state() == v1::Job::LOST || absl::c_any_of(shown.findings, StopsJob);
  Lines lines = {{Headline(job), Tone::kTitle}};
  Append(lines, Wrap("", job.verdict(), layout.columns), is_grave ? Tone::kGrave : Tone::kPlain);
  // A long one is a finding's text, which follows whole.
  if (lines.size() > 3) {
    lines.resize(3);
    lines.back().text = lines.back().text.substr(0, lines.back().text.rfind(' ')) + "…";
  }
  if (IsOnlyObserved(job))
    lines.push_back({"Estimates, from outside. For calls and bytes, start it with `ranktap run`.",
                     Tone::kMuted});
  if (const std::optional<Account> account = Account::Of(Decode(job.totals(), 0).Totals()))
    lines.push_back({"Time, estimated: " + account->Text()});
  if (job.has_progress()) lines.push_back({"Progress: " + ProgressOf(job)});
  return lines;
}

// A bar for each band of ranks, as high as its share of time in MPI.
Lines Strip(const FrameData& shown, const Layout& layout) {
  const v1::Timeline& strip = shown.strip;
  if (strip.steps().empty() || !KnowsMpiTime(shown.job)) return {};
  const v1::Timeline::Step& step = *absl::c_max_element(
      strip.steps(), [](const auto& a, const auto& b) { return a.time_ns() < b.time_ns(); });
  const int width = std::clamp(layout.columns / strip.bands_size(), 1, 8);
  std::string bars;
  for (float share : step.bands()) {
    const std::string bar = share < 0 ? "?"
                            : layout.has_unicode
                                ? BarOf(share)
                                : absl::StrCat(std::min(static_cast<int>(share * 10), 9));
    for (int i = 0; i < width; ++i) bars += width > 2 && i == width - 1 ? " " : bar;
  }
  const int last = shown.job.ranks() - 1;
  const auto in_mpi =
      static_cast<int>(absl::c_find(strip.metrics(), "mpi_time_ns") - strip.metrics().begin());
  return {
      {absl::StrCat(last == 0 ? "RANK 0" : absl::StrCat("RANKS 0-", last), " in MPI",
                    shown.job.state() == v1::Job::RUNNING ? " now" : "",
                    layout.has_unicode ? "" : ", in tenths", ": ",
                    FormatShare(step.least(in_mpi), 1), " to ", FormatShare(step.most(in_mpi), 1),
                    ", mean ", FormatShare(step.mean(in_mpi), 1)),
       Tone::kTitle},
      {bars, Tone::kMpi}};
}

Lines FindingLines(const FrameData& shown, const Layout& layout) {
  if (shown.findings.empty()) return {};
  Lines lines = {{"FINDINGS", Tone::kTitle}};
  for (const v1::Finding& finding : shown.findings) {
    const bool has_ended = finding.end_ns() != 0;
    Append(
        lines,
        Wrap(KindOf(finding) + (has_ended ? " (ended): " : ": "), finding.text(), layout.columns),
        finding.stops_job() ? Tone::kGrave
        : has_ended         ? Tone::kMuted
                            : Tone::kPlain);
    if (layout.only == 0) continue;
    for (const std::string& line : finding.evidence())
      Append(lines, Wrap("  - ", line, layout.columns));
    Append(lines, Wrap("  Try: ", finding.advice(), layout.columns));
  }
  return lines;
}

std::string DoingOf(const v1::Scene::Group& group) {
  if (group.state() == v1::Rank::FINISHED) return "finished";
  if (group.state() == v1::Rank::DIED) return "died";
  if (group.state() == v1::Rank::ENDED) return "ended";
  if (group.state() == v1::Rank::DETACHED) return "detached";
  if (group.is_unread()) return "not known";
  if (group.is_silent()) return "not heard";
  if (group.activity() == v1::Standing::ACTIVITY_UNSPECIFIED)
    return group.function().empty() ? "outside MPI" : "in MPI";
  return absl::StrCat(absl::AsciiStrToLower(v1::Standing::Activity_Name(group.activity())), " ",
                      FormatTime(group.idle_ns()));
}

Lines SceneLines(const FrameData& shown, const Layout& layout) {
  if (shown.job.state() == v1::Job::FINISHED) return {};
  const auto& groups = shown.scene.groups();
  const bool has_waits =
      absl::c_any_of(groups, [](const auto& group) { return !group.waits_for().empty(); });
  TextTable table({"NOW: ranks", "doing", "where", has_waits ? "waits for" : ""});
  for (const v1::Scene::Group& group : groups) {
    std::string waits;
    for (int other : group.waits_for())
      absl::StrAppend(&waits, waits.empty() ? "" : ",", FormatRanks(groups[other].ranks()));
    const std::string call = group.function() + (group.site().empty() ? "" : " " + group.site());
    table.Add({Shorten(FormatRanks(group.ranks()), 20), DoingOf(group),
               call.empty() ? group.region() : call, Shorten(waits, 20)});
  }
  return Tabled(table, layout);
}

// The rows that `name_of` names, by the time in `metric`.
template <class NameOf>
Lines RowLines(const FrameData& shown, const Layout& layout, const char* title, const char* time,
               Metric metric, NameOf name_of) {
  std::multimap<uint64_t, std::pair<const v1::Row*, Spreads>, std::greater<>> sorted;
  for (const v1::Row& row : shown.rows.rows()) {
    if (name_of(row).empty()) continue;
    const Spreads spreads = Decode(row.figures(), row.ranks());
    sorted.insert({spreads[metric].total, {&row, spreads}});
  }
  // Rows add up the threads, and so does the root region.
  uint64_t whole = Decode(shown.job.totals(), 0)[kTime].total;
  for (const v1::Row& row : shown.rows.rows()) {
    if (row.id() == RootId()) whole = Decode(row.figures(), row.ranks())[kTime].total;
  }
  TextTable table({title, ">calls", time, ">share", ">most", ">rank"});
  for (const auto& [total, entry] : sorted) {
    const auto& [row, spreads] = entry;
    if (std::ssize(table) >= layout.lines || total == 0) break;
    table.Add({name_of(*row), FormatCount(spreads[kCalls].total),
               FormatTime(total / std::max(shown.rows.ranks(), 1)), FormatShare(total, whole),
               shown.rows.ages_differ() ? "-" : FormatTime(spreads[metric].max),
               shown.rows.ages_differ() ? "-" : absl::StrCat(spreads[metric].max_rank)});
  }
  return Tabled(table, layout);
}

Lines RegionLines(const FrameData& shown, const Layout& layout) {
  std::map<uint64_t, std::string> names;
  for (const v1::Row& row : shown.rows.rows()) names[row.id()] = row.name();
  return RowLines(shown, layout, "REGIONS", ">own time", kSelfTime, [&](const v1::Row& row) {
    if (row.kind() != v1::KIND_REGION || row.parent() == 0) return std::string();
    return (names[row.parent()].empty() ? "" : names[row.parent()] + "/") + row.name();
  });
}

Lines CallLines(const FrameData& shown, const Layout& layout) {
  if (IsOnlyObserved(shown.job))
    return Tabled(CallersTable::Of(shown.callers, "IN MPI", layout.lines).table, layout);
  return RowLines(shown, layout, "CALLS", ">time", kTime, [](const v1::Row& row) {
    return row.kind() == v1::KIND_FUNCTION && row.parent() == 0 ? row.name() : "";
  });
}

// Each section gets a line in turn, so that none crowds out another.
void AppendFairly(Lines& lines, const std::vector<Lines>& sections, int room) {
  std::vector<size_t> shown(sections.size());
  for (bool grew = true; std::exchange(grew, false);) {
    for (size_t i = 0; i < sections.size(); ++i) {
      const int cost = shown[i] == 0 ? 3 : 1;  // With a blank line and a title.
      if (shown[i] >= sections[i].size() || cost > room) continue;
      shown[i] += shown[i] == 0 ? 2 : 1;
      room -= cost;
      grew = true;
    }
  }
  for (size_t i = 0; i < sections.size(); ++i) {
    if (shown[i] == 0) continue;
    lines.emplace_back();
    std::copy_n(sections[i].begin(), shown[i], std::back_inserter(lines));
  }
}

}  // namespace

std::vector<Line> FrameOf(const FrameData& shown, const Layout& layout) {
  // In the order of kSectionKeys.
  constexpr Lines (*kSections[])(const FrameData&, const Layout&) = {FindingLines, SceneLines,
                                                                     RegionLines, CallLines};
  std::vector<Lines> sections;
  if (layout.only == 0)
    sections = {Strip(shown, layout),
                Tabled(GpusTable(shown.gpus, "GPUS: node", layout.lines), layout)};
  for (size_t i = 0; i < kSectionKeys.size(); ++i) {
    if (layout.only == 0 || layout.only == kSectionKeys[i])
      sections.push_back(kSections[i](shown, layout));
  }
  if (layout.only != 0 && sections.front().empty())
    sections.front() = {{}, {"This job has none.", Tone::kMuted}};
  Lines lines = Head(shown, layout);
  AppendFairly(lines, sections, layout.lines - static_cast<int>(lines.size()));
  lines.resize(std::min<size_t>(lines.size(), layout.lines));
  for (Line& line : lines) line.text = Fit(line.text, layout);
  return lines;
}

std::string Fit(const std::string& text, const Layout& layout) {
  std::string fitted = Shorten(Printable(text), layout.columns);
  if (layout.has_unicode) return fitted;
  std::string plain;
  for (char byte : absl::StrReplaceAll(fitted, {{"…", "~"}, {"µ", "u"}})) {
    if ((byte & 0xc0) != 0x80) plain += (byte & 0x80) == 0 ? byte : '?';
  }
  return plain;
}

}  // namespace ranktap::cli::top
