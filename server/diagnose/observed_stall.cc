#include "server/diagnose/observed_stall.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/text/text.h"
#include "server/diagnose/stack_evidence.h"
#include "server/diagnose/standing_words.h"

namespace ranktap::diagnose {
namespace {

// MPI_Init itself takes seconds on a busy machine, whatever the job's limit.
constexpr int64_t kLongestInitNs = 10 * kSecondNs;

class ObservedStall : StandingWords {
 public:
  explicit ObservedStall(const JobFacts& known) : StandingWords(known) {}

  Findings Run() {
    for (int rank : Joined(wait_states_.RanksThatAre(WaitState::kWaiting),
                           wait_states_.RanksThatAre(WaitState::kFinalizing))) {
      const v1::Standing& standing = wait_states_.standing(rank);
      if (standing.activity() != v1::Standing::POLLING && !standing.place().function().empty())
        waiting_.push_back(rank);
    }
    std::ranges::sort(waiting_);
    // A rank that waits while others go on may be a server, whose job that is.
    if (waiting_.empty() || !wait_states_.RanksThatAre(WaitState::kAdvancing).empty()) return {};
    const Ranks in_files = wait_states_.RanksThatAre(WaitState::kInFiles);
    const Ranks absent = wait_states_.RanksThatAre(WaitState::kAbsent);
    const bool is_all_init = absent.empty() && std::ranges::all_of(waiting_, InInit());
    if (is_all_init && StoodNs(absent) < kLongestInitNs) return {};
    v1::Finding finding = !in_files.empty() ? OfFiles(in_files)
                          : absent.empty()  ? OfCalls(is_all_init)
                                            : OfAbsence(absent);
    finding.set_begin_ns(std::max<int64_t>(known_.now_ns - StoodNs(absent), 0));
    if (finding.kind() == v1::Finding::STALL) finding.set_cost_ns(StoodNs(absent));
    for (const std::string& line : Groups()) finding.add_evidence(line);
    finding.add_evidence(
        "this is an estimate: in that time, no look from outside found the waiting ranks anywhere "
        "but in one and the same call");
    return {finding};
  }

 private:
  std::function<bool(int)> InInit() const {
    return [this](int rank) {
      return wait_states_.standing(rank).place().function().starts_with("MPI_Init");
    };
  }
  bool IsAllKnown() const { return wait_states_.RanksThatAre(WaitState::kUnknown).empty(); }

  // Since the last rank that matters came to stand.
  int64_t StoodNs(const Ranks& absent) const {
    int64_t stood_ns = LongestIdle(waiting_);
    for (int rank : absent) stood_ns = std::min(stood_ns, wait_states_.standing(rank).io_idle_ns());
    for (size_t i = 0; absent.empty() && i < waiting_.size(); ++i)
      stood_ns = std::min(stood_ns, wait_states_.standing(waiting_[i]).idle_ns());
    return stood_ns;
  }

  std::string Waiters(const Ranks& ranks) const {
    return absl::StrCat(Who(known_, ranks), Verb(ranks, " waits", " wait"), WhereMost(ranks));
  }

  v1::Finding OfFiles(const Ranks& in_files) const {
    return MakeFinding(
        v1::Finding::LONG_PHASE, {},
        absl::StrCat("as estimated from outside, ", Who(known_, in_files, true),
                     Verb(in_files, " has", " have"), " been reading or writing for ",
                     FormatTime(LongestIdle(in_files)), ", and that advances; ", Waiters(waiting_)),
        "Nothing, unless this input or output should be shorter, or shared among the ranks.");
  }

  v1::Finding OfAbsence(const Ranks& absent) const {
    const v1::Standing& typical = wait_states_.standing(Grouped(absent)[0][0]);
    const StackEvidence stack = StackEvidence::Of(known_, typical.rank());
    const bool is_before_init = std::ranges::all_of(waiting_, InInit());
    const bool never_came = is_before_init && typical.place().function().empty();
    v1::Finding finding = MakeFinding(
        v1::Finding::STALL, absent,
        absl::StrCat(never_came ? "" : "as estimated from outside, ", Who(known_, absent, true),
                     never_came ? Verb(absent, " has not come to MPI_Init, and",
                                       " have not come to MPI_Init, and")
                                : "",
                     Verb(absent, " has been ", " have been "), Doing(typical), " for ",
                     FormatTime(LongestIdle(absent)), stack.line.empty() ? "" : ", at ", stack.line,
                     "; ", Waiters(waiting_)),
        AdviceOnAbsence(typical));
    finding.mutable_evidence()->Add(stack.evidence.begin(), stack.evidence.end());
    if (const v1::Rank* first = FindRank(known_, absent[0]))
      finding.add_evidence(absl::StrCat("rank ", first->rank(), " is process ", first->pid(),
                                        " on ", first->node()));
    int64_t stuck_ns = is_before_init ? LongestIdle(waiting_) : 0;
    for (int rank : absent) {
      const v1::Standing& standing = wait_states_.standing(rank);
      stuck_ns = standing.may_await_outsider() ? 0 : std::min(stuck_ns, SilentNs(standing));
    }
    if (stuck_ns >= known_.job.stall_after_ns()) finding.set_stuck_ns(stuck_ns);
    return finding;
  }

  // All are in MPI. If most are in one call, the rest are the odd ones.
  v1::Finding OfCalls(bool is_all_init) const {
    const std::vector<Ranks> groups = Grouped(waiting_);
    const bool has_odd = groups.size() > 1 && 2 * groups[0].size() > waiting_.size();
    const Ranks odd = has_odd && !is_all_init ? Without(waiting_, groups[0]) : Ranks();
    const std::string stood = FormatTime(StoodNs({}));
    std::string text = "as estimated from outside, ";
    if (!odd.empty()) {
      absl::StrAppend(&text, Who(known_, odd, true), Verb(odd, " has", " have"), " stood for ",
                      stood, WhereMost(odd), ", while ", Waiters(groups[0]));
    } else {
      absl::StrAppend(&text, "no rank ", IsAllKnown() ? "" : "that can be seen ",
                      "has got further for ", stood, ", and none stands out: ", Waiters(groups[0]),
                      groups.size() > 1 ? "; " + Waiters(groups[1]) : "",
                      groups.size() > 2 ? "; and so on" : "");
    }
    v1::Finding finding = MakeFinding(
        v1::Finding::STALL, odd, text,
        is_all_init ? "Suspect the launcher, the network, or a rank that was never started."
                    : "Check that these calls match each other. Under `ranktap run`, a finding "
                      "would also say who waits for whom.");
    if (is_all_init && std::ssize(waiting_) == known_.job.ranks())
      finding.set_stuck_ns(StoodNs({}));
    return finding;
  }

  Ranks waiting_;  // In one call, and not in a loop of polls.
};

}  // namespace

bool RestsOnLooks(const JobFacts& known) {
  return known.job.observed_ranks() > 0 && std::ranges::any_of(known.nodes, [&](const Node& node) {
           return std::ranges::any_of(node.heartbeat.standings(), [&](const v1::Standing& each) {
             return each.is_estimate() && each.idle_ns() >= known.job.stall_after_ns();
           });
         });
}

Findings FindObservedStall(const JobFacts& known) { return ObservedStall(known).Run(); }

}  // namespace ranktap::diagnose
