// Time that the job loses to files.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/model/path.h"
#include "core/text/text.h"
#include "core/text/text_table.h"
#include "core/wire/observed.h"
#include "server/diagnose/slow.h"
#include "server/diagnose/unevenness.h"

namespace ranktap::diagnose {
namespace {

struct FileLoss {
  // Of the run: how much sooner the busiest rank would be done if files took no time. So a server
  // that writes while the others compute costs nothing.
  double share = 0;
  std::vector<int> ranks;  // Those that spend at least half as long in files as the worst.
  int worst = -1;
  int reported = 0;
};

FileLoss LossIn(const RankTimes& times, int ranks) {
  FileLoss loss;
  double busiest = 0;
  double busiest_without = 0;
  for (int rank = 0; rank < ranks; ++rank) {
    if (times.LoadOf(rank) < 0) continue;
    ++loss.reported;
    const double busy = times.LoadOf(rank) + times.MpiFilesOf(rank);
    busiest = std::max(busiest, busy);
    busiest_without = std::max(busiest_without, busy - times.FilesOf(rank));
    if (loss.worst < 0 || times.FilesOf(rank) > times.FilesOf(loss.worst)) loss.worst = rank;
  }
  loss.share = busiest - busiest_without;
  for (int rank = 0; rank < ranks; ++rank) {
    if (times.LoadOf(rank) >= 0 && 2 * times.FilesOf(rank) >= times.FilesOf(loss.worst))
      loss.ranks.push_back(rank);
  }
  return loss;
}

// Adds the costliest as evidence. Returns ", mostly in out.dat", or nothing.
std::string NameFiles(const JobFacts& known, int rank, v1::Finding& finding) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::pair<double, std::string>> files;
  double all_ns = 0;
  for (const Profile profile = known.profile_of(rank);
       const auto& [key, figures] : profile.rows()) {
    const v1::Path& path = store::PathOf(known.paths, key.path);
    if (path.kind() != v1::KIND_FILE) continue;
    files.emplace_back(figures.Number(kTime), ValidUtf8(path.name()));
    all_ns += figures.Number(kTime);
  }
  std::ranges::sort(files, std::greater());
  for (size_t i = 0; i < std::min(files.size(), kMostNamed); ++i) {
    if (100 * files[i].first >= all_ns)
      finding.add_evidence(absl::StrCat("estimated, rank ", rank, " spent ",
                                        FormatTime(files[i].first), " in ", files[i].second));
  }
  if (files.empty() || 2 * files[0].first < all_ns || !files[0].second.starts_with('/')) return "";
  return ", mostly in " + Shorten(files[0].second.substr(files[0].second.rfind('/') + 1), 60);
}

// It holds for as long as the next write may still be due, as with checkpoints.
void SetTimes(const JobFacts& known, v1::Finding& finding) {
  int64_t end_ns = -1;
  int64_t longest_gap_ns = 0;
  for (const LoadStep& step : known.loads) {
    if (step.in_files < kLeastShare / 2) continue;
    if (end_ns < 0) finding.set_begin_ns(step.begin_ns);
    if (end_ns >= 0) longest_gap_ns = std::max(longest_gap_ns, step.begin_ns - end_ns);
    end_ns = step.end_ns;
  }
  const int64_t since_ns = known.loads.back().end_ns - end_ns;
  const bool holds = since_ns <= 2 * known.job.period_ns() || 2 * since_ns <= 3 * longest_gap_ns;
  finding.set_end_ns(holds || end_ns < 0 ? 0 : end_ns);
}

Findings FindFileIo(const JobFacts& known) {
  constexpr double kSmallBytes = 2048;
  constexpr double kManyCallsPerSecond = 200;
  if (known.loads.empty() || !KnowsMpiTime(known.job)) return {};
  const LoadStep whole = Joined(known.loads);
  if (whole.in_files < kLeastShare) return {};
  const RankTimes times = RankTimes::In(known, whole);
  const FileLoss loss = LossIn(times, known.job.ranks());
  const double cost_ns = loss.share * whole.seconds * kSecondNs;
  if (loss.share < kLeastShare || cost_ns < kLeastCostNs) return {};

  const Figures vitals = times.VitalsOf(known, loss.worst);
  const double read = std::max(vitals.Number(kProcessReadBytes), vitals.Number(kReadBytes));
  const double written =
      std::max(vitals.Number(kProcessWrittenBytes), vitals.Number(kWrittenBytes));
  const double calls = vitals.Number(kProcessIoCalls);
  const double calls_per_second =
      calls * kSecondNs / std::max(times.FilesOf(loss.worst) * vitals.Number(kTime), 1.0);
  const bool are_small =
      calls_per_second >= kManyCallsPerSecond && read + written < kSmallBytes * calls;
  const bool are_few = 2 * std::ssize(loss.ranks) <= loss.reported;
  const bool are_all = std::ssize(loss.ranks) == loss.reported && loss.reported > 1;
  const std::string who = are_all ? "all ranks" : Who(known, loss.ranks, true);

  v1::Finding finding = MakeFinding(
      v1::Finding::FILE_IO, loss.ranks, "files",
      are_small
          ? "Gather the data into fewer, larger reads and writes. Keep files open, and do not "
            "flush or sync after each record."
      : are_few
          ? "Read and write less often, share it among the ranks with MPI-IO or parallel HDF5, "
            "or let that rank do it while the others go on."
          : "Read and write less, or less often, and in binary rather than as text. On a "
            "parallel file system, look at its striping, and at how busy it is.");
  const std::string mostly = NameFiles(known, loss.worst, finding);
  const char* does = written > 4 * read ? Verb(loss.ranks, " writes", " write")
                     : read > 4 * written
                         ? Verb(loss.ranks, " reads", " read")
                         : Verb(loss.ranks, " reads and writes", " read and write");
  const std::string lead =
      are_small ? absl::StrCat(who, Verb(loss.ranks, " makes", " make"),
                               " very many small reads or writes")
      : are_few ? absl::StrCat(who, does, " while the rest wait")
                : absl::StrCat(who, Verb(loss.ranks, " waits", " wait"), " on files");
  finding.set_text(Sentence(absl::StrCat(
      lead, are_few && are_small ? " while the rest wait" : "", mostly,
      ", at an estimated cost of ", FormatTime(cost_ns), ": ",
      loss.ranks.size() == 1 ? "it" : absl::StrCat("rank ", loss.worst), " spends ",
      FormatShare(times.FilesOf(loss.worst), 1), " of its time in files",
      are_small ? absl::StrCat(", at ", FormatBytes((read + written) / calls), " a call") : "")));
  if (calls > 0)
    finding.add_evidence(absl::StrCat("in ", FormatTime(vitals[kTime]), ", the process of rank ",
                                      loss.worst, " read ", FormatBytes(vitals[kProcessReadBytes]),
                                      " and wrote ", FormatBytes(vitals[kProcessWrittenBytes]),
                                      " in ", Plural(vitals[kProcessIoCalls], "call"),
                                      ", with any pipes, sockets and terminals"));
  if (vitals[kIoTime] > 0)
    finding.add_evidence(
        absl::StrCat("MPI's file calls take ", FormatShare(times.MpiFilesOf(loss.worst), 1),
                     " of its time, with any wait for other ranks in collective ones"));
  finding.set_cost_ns(static_cast<int64_t>(cost_ns));
  SetTimes(known, finding);
  return {finding};
}

}  // namespace

SlowRules FileRules() { return {FindFileIo}; }

}  // namespace ranktap::diagnose
