#include "server/diagnose/stuck.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/model/gpu_calls.h"
#include "core/text/text.h"
#include "core/wire/finding.h"
#include "core/wire/rank_list.h"
#include "core/wire/uncaught.h"
#include "server/diagnose/mismatch.h"
#include "server/diagnose/observed_stall.h"
#include "server/diagnose/stack_evidence.h"
#include "server/diagnose/standing_words.h"
#include "server/diagnose/wait_graph.h"

namespace ranktap::diagnose {
namespace {

using v1::Finding;
using v1::Standing;

class HangSearch : StandingWords {
 public:
  explicit HangSearch(const JobFacts& known) : StandingWords(known) {}

  Findings Run() {
    Mismatches mismatches = FindMismatches(known_, wait_states_);
    findings_ = std::move(mismatches.findings);
    const Ranks waiting =
        Without(wait_states_.RanksThatAre(WaitState::kWaiting), mismatches.explained);
    Ranks in_finalize = wait_states_.RanksThatAre(WaitState::kFinalizing);
    std::erase_if(in_finalize, [&](int rank) {
      return wait_states_.standing(rank).activity() != Standing::FINALIZING;
    });
    const WaitGraph graph(wait_states_, Joined(waiting, in_finalize), WaitGraph::Edges::kPossible);

    const Ranks absent = wait_states_.RanksThatAre(WaitState::kAbsent);
    const Ranks in_files = wait_states_.RanksThatAre(WaitState::kInFiles);
    const Ranks culprits = graph.WaitedFor(absent);
    const Ranks held_up = graph.WaitingFor(culprits);
    if (!culprits.empty()) AddStall(culprits, held_up);
    if (!in_files.empty()) AddLongIo(in_files, graph.WaitingFor(in_files));
    if (!absent.empty() && std::ssize(absent) == known_.job.running_ranks() && culprits.empty())
      AddLongCompute(absent);

    const Ranks unknown = Joined(wait_states_.RanksThatAre(WaitState::kUnknown), {graph.unknown()});
    Ranks left = Without(waiting, held_up);
    if (const Ranks in_the_dark = Without(graph.WaitingFor(unknown), held_up); !in_the_dark.empty())
      AddUnknown(in_the_dark);
    const Ranks going_on = Joined(
        Joined(wait_states_.RanksThatAre(WaitState::kAdvancing), in_files), {graph.advancing()});
    left = Without(left, graph.WaitingFor(Joined(Joined(going_on, unknown), mismatches.explained)));
    AddKnots(left);
    AddWhatIsLeft(Joined(waiting, in_finalize));

    const std::vector<std::string> groups =
        findings_.empty() ? std::vector<std::string>() : Groups();
    for (Finding& finding : findings_) {
      finding.mutable_evidence()->Add(groups.begin(), groups.end());
      if (!IsHang(finding.kind())) continue;
      BlameException(in_finalize, finding);
      finding.set_cost_ns(std::max(finding.cost_ns(), finding.stuck_ns()));
      finding.set_begin_ns(std::max<int64_t>(known_.now_ns - finding.cost_ns(), 0));
    }
    return std::move(findings_);
  }

 private:
  bool MayAwaitOutsider(int rank) const { return wait_states_.standing(rank).may_await_outsider(); }

  // A script that fails goes to MPI_Finalize, where it waits for ranks that wait for it.
  void BlameException(const Ranks& in_finalize, Finding& hang) const {
    for (int number : in_finalize) {
      const v1::Rank* rank = FindRank(known_, number);
      if (rank == nullptr ||
          (hang.kind() != Finding::MISMATCH && std::ranges::count(hang.ranks(), number) == 0))
        continue;
      for (std::string_view notice : rank->notices()) {
        if (!notice.starts_with(kUncaughtNotice)) continue;
        notice = notice.substr(kUncaughtNotice.size(), notice.size() - kUncaughtNotice.size() - 1);
        hang.mutable_text()->front() = absl::ascii_tolower(hang.text().front());
        hang.set_text(absl::StrCat("Rank ", number, "'s script ended by an uncaught ",
                                   std::string(notice), "; ", hang.text()));
        return hang.set_advice(
            "Start the script with `python -m mpi4py`, which ends the whole job when one rank "
            "fails.");
      }
    }
  }

  void AddStall(const Ranks& culprits, const Ranks& held_up) {
    const Standing& typical = wait_states_.standing(Grouped(culprits)[0][0]);
    const StackEvidence stack = StackEvidence::Of(known_, typical.rank());
    Finding& finding = findings_.emplace_back(MakeFinding(
        Finding::STALL, culprits,
        absl::StrCat(Who(known_, culprits, true), Verb(culprits, " has been ", " have been "),
                     Doing(typical), " for ", FormatTime(LongestIdle(culprits)),
                     stack.line.empty() ? "" : ", at ", stack.line, "; ", Who(known_, held_up),
                     Verb(held_up, " waits", " wait"), Verb(culprits, " for it", " for them"),
                     WhereMost(held_up)),
        AdviceOnAbsence(typical)));
    int64_t stuck_ns = LongestIdle(held_up);
    int64_t silent_ns = stuck_ns;
    for (int rank : culprits) {
      stuck_ns = std::min(stuck_ns, wait_states_.standing(rank).io_idle_ns());
      silent_ns = std::min(silent_ns, SilentNs(wait_states_.standing(rank)));
    }
    finding.set_cost_ns(stuck_ns);
    if (std::ranges::all_of(culprits, [&](int rank) { return MayAwaitOutsider(rank); })) {
      finding.add_evidence(absl::StrCat(
          Who(known_, culprits),
          " may be waiting for a process outside the job, so --kill-on-stall does not act"));
    } else if (silent_ns < known_.job.stall_after_ns()) {
      finding.add_evidence(absl::StrCat(
          Who(known_, culprits), " still ", Verb(culprits, "reads or writes", "read or write"),
          " a little, as for a log, so --kill-on-stall does not act"));
    } else {
      finding.set_stuck_ns(silent_ns);
    }
    finding.mutable_evidence()->Add(stack.evidence.begin(), stack.evidence.end());
    if (const v1::Rank* first = FindRank(known_, culprits[0]))
      finding.add_evidence(absl::StrCat("rank ", first->rank(), " is process ", first->pid(),
                                        " on ", first->node()));
  }

  void AddUncertain(Finding::Kind kind, const Ranks& ranks, const std::string& text,
                    const char* advice) {
    Finding& finding = findings_.emplace_back(MakeFinding(kind, {}, text, advice));
    finding.set_begin_ns(std::max<int64_t>(known_.now_ns - LongestIdle(ranks), 0));
    if (kind == Finding::STALL) finding.set_cost_ns(LongestIdle(ranks));
  }

  void AddLongIo(const Ranks& in_files, const Ranks& held_up) {
    AddUncertain(
        Finding::LONG_PHASE, in_files,
        absl::StrCat(
            Who(known_, in_files, true), Verb(in_files, " has", " have"),
            " been reading or writing", Where(known_, wait_states_.standing(in_files[0]).place()),
            " for ", FormatTime(LongestIdle(in_files)), ", and that advances",
            held_up.empty() ? ""
                            : absl::StrCat("; ", Who(known_, held_up),
                                           Verb(held_up, " waits", " wait"), WhereMost(held_up))),
        "Nothing, unless this input or output should be shorter, or shared among the ranks.");
  }

  void AddLongCompute(const Ranks& absent) {
    const StackEvidence stack = StackEvidence::Of(known_, Grouped(absent)[0][0]);
    const bool is_on_gpu = IsGpuWait(wait_states_.standing(Grouped(absent)[0][0]).system_call());
    AddUncertain(
        Finding::LONG_PHASE, absent,
        absl::StrCat("no rank has called MPI for ", FormatTime(LongestIdle(absent)),
                     is_on_gpu ? "; " : ", and none waits; ", Who(known_, Grouped(absent)[0]),
                     Verb(Grouped(absent)[0], " is ", " are "),
                     absl::StripSuffix(Doing(wait_states_.standing(Grouped(absent)[0][0])), ","),
                     is_on_gpu && !stack.line.empty() ? ", at " + stack.line : ""),
        "Nothing, unless no phase should take this long.");
    findings_.back().mutable_evidence()->Add(stack.evidence.begin(), stack.evidence.end());
  }

  void AddUnknown(const Ranks& waiting) {
    const bool is_outside =
        std::ranges::any_of(waiting, [&](int rank) { return MayAwaitOutsider(rank); });
    AddUncertain(
        Finding::STALL, waiting,
        absl::StrCat(Who(known_, waiting), Verb(waiting, " has", " have"), " waited for ",
                     FormatTime(LongestIdle(waiting)), WhereMost(waiting),
                     is_outside ? ", perhaps for processes outside the job"
                                : ", perhaps for ranks that are not measured or not heard from",
                     ", so no rank can be blamed"),
        is_outside ? "Nothing, if those are at work. Spawned or connected processes that "
                     "are measured are a job of their own in `ranktap jobs`."
                   : "`ranktap doctor` shows why a node is not measured.");
  }

  // "rank 1 receives from 2 (tag 5) in MPI_Recv at a.c:9".
  std::string Link(int rank) const {
    const Standing& standing = wait_states_.standing(rank);
    std::vector<std::string> parts;
    for (const Standing::Wait& wait : standing.waits()) {
      const bool is_message =
          wait.kind() == Standing::Wait::SEND || wait.kind() == Standing::Wait::RECEIVE;
      if (!is_message || parts.size() == 3) continue;
      const int peer = wait_states_.PeerOf(wait);
      parts.push_back(
          absl::StrCat(wait.kind() == Standing::Wait::SEND ? "to send to " : "to receive from ",
                       peer < 0 ? "any" : absl::StrCat(peer),
                       wait.tag() < 0 ? " (any tag)" : absl::StrCat(" (tag ", wait.tag(), ")")));
    }
    return absl::StrCat("rank ", rank, " waits", parts.empty() ? "" : " ",
                        absl::StrJoin(parts, " and "), Where(known_, standing.place()));
  }

  bool IsInCollective(int rank) const {
    const auto& waits = wait_states_.standing(rank).waits();
    return waits.size() == 1 && waits[0].kind() == Standing::Wait::COLLECTIVE;
  }

  void AddKnots(const Ranks& doomed) {
    Ranks inside_mpi;
    Ranks in_cycles;
    size_t cycles = 0;
    for (WaitGraph::Knot& knot :
         WaitGraph(wait_states_, doomed, WaitGraph::Edges::kLikely).Knots()) {
      const bool has_threads = std::ranges::any_of(
          knot.ranks, [&](int rank) { return wait_states_.standing(rank).has_other_threads(); });
      const bool is_certain = knot.is_cycle && !knot.is_guess && !has_threads;
      if (is_certain && AddOddCollective(knot.ranks)) continue;
      // A receive from any rank leads to all those in a collective, who merely wait for it.
      const auto is_wildcard = [&](int rank) {
        return std::ranges::any_of(wait_states_.standing(rank).waits(),
                                   [](const auto& wait) { return wait.peer() < 0; });
      };
      if (is_certain && std::ranges::any_of(knot.ranks, is_wildcard))
        std::erase_if(knot.ranks, [&](int rank) { return IsInCollective(rank); });
      Ranks& all = is_certain ? in_cycles : inside_mpi;
      all.insert(all.end(), knot.ranks.begin(), knot.ranks.end());
      cycles += is_certain ? 1 : 0;
    }
    if (!in_cycles.empty()) AddDeadlock(in_cycles, cycles, doomed.size() - in_cycles.size());
    if (!inside_mpi.empty())
      AddUntraced(inside_mpi, std::ssize(doomed) == known_.job.running_ranks());
  }

  // Whatever the rules above could not follow: ranks wait, and none goes on.
  void AddWhatIsLeft(const Ranks& waiting) {
    const auto is_at_work = [&](int rank) {
      return wait_states_.standing(rank).activity() == Standing::FINALIZING &&
             SilentNs(wait_states_.standing(rank)) < known_.job.stall_after_ns();
    };
    if (waiting.empty() || std::ranges::any_of(waiting, is_at_work) ||
        std::ranges::any_of(findings_, IsHang, &Finding::kind))
      return;
    for (WaitState state : {WaitState::kAdvancing, WaitState::kInFiles, WaitState::kUnknown}) {
      if (!wait_states_.RanksThatAre(state).empty()) return;
    }
    AddUntraced(waiting, std::ssize(waiting) == known_.job.running_ranks());
  }

  // Unless `all_wait`, a rank that computes may yet release them.
  void AddUntraced(const Ranks& waiting, bool all_wait) {
    AddUncertain(
        Finding::STALL, waiting,
        absl::StrCat(Who(known_, waiting), Verb(waiting, " has", " have"), " waited for ",
                     FormatTime(LongestIdle(waiting)), WhereMost(waiting),
                     ", and no rank can be shown to hold ", Verb(waiting, "it", "them"), " up"),
        "The partners have all come, or cannot be seen, as with a lock on a window or other "
        "threads. "
        "Look at where each rank is. If all have come, suspect a very large transfer, the network, "
        "the file system or the MPI library.");
    if (std::ranges::any_of(
            waiting, [&](int rank) { return wait_states_.standing(rank).has_more_memberships(); }))
      findings_.back().add_evidence("the ranks have more communicators than can be followed");
    const auto may_be_released = [&](int rank) {
      return wait_states_.standing(rank).has_other_threads() || MayAwaitOutsider(rank);
    };
    if (all_wait && std::ranges::none_of(waiting, may_be_released))
      findings_.back().set_stuck_ns(LongestIdle(waiting));
  }

  // Collectives on different communicators that wait for each other, where most ranks agree.
  bool AddOddCollective(const Ranks& cycle) {
    if (!std::ranges::all_of(cycle, [&](int rank) { return IsInCollective(rank); })) return false;
    std::map<uint64_t, Ranks> by_communicator;
    for (int rank : cycle)
      by_communicator[wait_states_.standing(rank).waits(0).communicator()].push_back(rank);
    const Ranks& most = std::ranges::max_element(by_communicator, {}, [](const auto& side) {
                          return side.second.size();
                        })->second;
    if (2 * most.size() <= cycle.size()) return false;
    const Ranks odd = Without(cycle, most);
    findings_.push_back(MakeFinding(
        Finding::MISMATCH, odd,
        absl::StrCat(Who(known_, odd), Verb(odd, " is", " are"), WhereMost(odd), ", while ",
                     Who(known_, most), Verb(most, " waits", " wait"), " for ",
                     Verb(odd, "it", "them"), WhereMost(most),
                     ", on another communicator, file or window", "; it has been so for ",
                     FormatTime(LongestIdle(cycle))),
        "Look for a collective call that some ranks leave out, or make in another order. Calls "
        "such as MPI_File_write_all and MPI_Win_fence are collective too."));
    findings_.back().set_stuck_ns(LongestIdle(cycle));
    return true;
  }

  void AddDeadlock(Ranks ranks, size_t cycles, size_t bystanders) {
    constexpr size_t kLinksShown = 3;
    std::sort(ranks.begin(), ranks.end());
    std::vector<std::string> links;
    int64_t stuck_ns = INT64_MAX;
    for (int rank : ranks) {
      if (links.size() < kLinksShown) links.push_back(Link(rank));
      stuck_ns = std::min(stuck_ns, wait_states_.standing(rank).idle_ns());
    }
    Finding& finding = findings_.emplace_back(MakeFinding(
        Finding::DEADLOCK, ranks,
        absl::StrCat(Who(known_, ranks),
                     Verb(ranks, " has waited for itself", " have waited for each other"),
                     cycles > 1 ? absl::StrCat(", in ", cycles, " cycles,") : "", " for ",
                     FormatTime(stuck_ns), ": ", absl::StrJoin(links, "; "),
                     ranks.size() > kLinksShown ? "; and so on" : ""),
        "Check that peers, tags and communicators match. Where ranks all send or all receive "
        "first, use MPI_Sendrecv or nonblocking calls."));
    finding.set_stuck_ns(stuck_ns);
    if (bystanders > 0)
      finding.add_evidence(absl::StrCat(Plural(bystanders, "other rank"), " merely ",
                                        bystanders == 1 ? "waits" : "wait"));
  }

  Findings findings_;
};

}  // namespace

Findings FindStuck(const JobFacts& known) {
  if (!HasStandings(known) || known.job.stall_after_ns() <= 0) return {};
  if (!RestsOnLooks(known)) return HangSearch(known).Run();
  // What measured ranks prove among themselves holds, wherever the others stand.
  Findings proven = known.job.measured_ranks() > 0 ? HangSearch(known).Run() : Findings();
  std::erase_if(proven, [](const Finding& each) {
    return each.kind() != Finding::DEADLOCK && each.kind() != Finding::MISMATCH;
  });
  return proven.empty() ? FindObservedStall(known) : proven;
}

}  // namespace ranktap::diagnose
