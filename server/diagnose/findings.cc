#include "server/diagnose/findings.h"

#include <algorithm>
#include <cstdlib>
#include <tuple>

namespace ranktap::diagnose {
namespace {

using v1::Finding;

constexpr int kMostFindings = 200;

bool BlameTheSame(const Finding& one, const Finding& other) {
  return (one.ranks().empty() && other.ranks().empty()) || ShareAny(one.ranks(), other.ranks());
}

// What the rules find at one moment, held against what they found before.
class Comparison {
 public:
  Comparison(int64_t now_ns, int64_t fine_since_ns)
      : now_ns_(now_ns), fine_since_ns_(fine_since_ns) {}

  // Ranks cross a threshold one by one, the first to die may be heard of last, a node is out of
  // sight for a while, and slowness comes and goes about its own threshold: none of these is news.
  bool Continues(const Finding& now, const Finding& before) const {
    const bool is_same_kind = now.kind() == before.kind();
    // Whom an imbalance of the whole run blames may drift.
    const auto is_throughout = [](const Finding& each) {
      return each.begin_ns() == 0 && each.end_ns() == 0;
    };
    if (is_same_kind && now.kind() == Finding::IMBALANCE && is_throughout(now) &&
        is_throughout(before))
      return true;
    if (IsUneven(now.kind()))
      return IsUneven(before.kind()) && BlameTheSame(now, before) && Overlap(now, before) > 0;
    if (now.kind() == Finding::SLOWDOWN) return is_same_kind && Overlap(now, before) > 0;
    if (SortOf(now.kind()) != Sort::kStuck) return is_same_kind;
    return is_same_kind && BlameTheSame(now, before) &&
           (before.end_ns() == 0 || Covers(now, before));
  }

  // Whether `now`, which does not continue it, shows what `before` really was.
  bool Explains(const Finding& now, const Finding& before) const {
    if (IsHang(now.kind()))
      return Covers(now, before) &&
             (IsUneven(before.kind()) || before.kind() == Finding::SLOWDOWN ||
              (IsHang(before.kind()) && before.ranks().empty() && !now.ranks().empty()));
    if (!IsUneven(now.kind()) || before.end_ns() != 0) return false;
    if (before.kind() == Finding::SLOWDOWN) return Overlap(now, before) > 0;
    return IsUneven(before.kind()) && Covers(now, before);
  }

  void Update(Finding& before, Finding now) const {
    now.set_id(before.id());
    if (now.inspection() == 0) now.set_inspection(before.inspection());
    if (IsUneven(now.kind()) || now.kind() == Finding::SLOWDOWN) {
      if (IsBetter(before.begin_ns(), now.begin_ns())) now.set_begin_ns(before.begin_ns());
      if (before.end_ns() != 0 && now.end_ns() != 0 && now.begin_ns() == before.begin_ns() &&
          IsBetter(before.end_ns(), now.end_ns()))
        return;
    } else if (now.kind() != Finding::CRASH) {
      const bool is_settled = before.begin_ns() < fine_since_ns_;
      now.set_begin_ns(std::min(is_settled ? INT64_MAX : now.begin_ns(), before.begin_ns()));
    }
    before = std::move(now);
  }

 private:
  int64_t EndOf(const Finding& finding) const {
    return finding.end_ns() == 0 ? now_ns_ : finding.end_ns();
  }
  int64_t Overlap(const Finding& one, const Finding& other) const {
    return std::min(EndOf(one), EndOf(other)) - std::max(one.begin_ns(), other.begin_ns());
  }
  // Most of its time.
  bool Covers(const Finding& now, const Finding& before) const {
    return 2 * Overlap(now, before) > EndOf(before) - before.begin_ns();
  }
  // Two steps of the history are at most a seventh of their age.
  bool IsBetter(int64_t before_ns, int64_t now_ns) const {
    return before_ns < fine_since_ns_ && 7 * std::abs(now_ns - before_ns) <= now_ns_ - before_ns;
  }

  const int64_t now_ns_;
  const int64_t fine_since_ns_;
};

}  // namespace

Sort SortOf(Finding::Kind kind) {
  if (kind == Finding::CRASH) return Sort::kCrash;
  return IsHang(kind) || kind == Finding::LONG_PHASE ? Sort::kStuck : Sort::kSlow;
}

int LastId(const v1::Diagnosis& diagnosis) {
  return std::max(diagnosis.last_id(),
                  diagnosis.findings().empty() ? 0 : diagnosis.findings().rbegin()->id());
}

void Record(Sort sort, Findings current, int64_t now_ns, v1::Diagnosis& diagnosis,
            int64_t fine_since_ns) {
  const Comparison comparison(now_ns, fine_since_ns);
  int last_id = LastId(diagnosis);
  std::vector<bool> is_known(current.size());
  google::protobuf::RepeatedPtrField<Finding> all;
  for (Finding& before : *diagnosis.mutable_findings()) {
    bool is_continued = false;
    // A node that is heard again has not crashed.
    bool is_withdrawn = sort == Sort::kCrash && before.kind() == Finding::CRASH;
    for (size_t i = 0; i < current.size() && !is_continued; ++i) {
      const bool continues = comparison.Continues(current[i], before);
      is_withdrawn |= continues || comparison.Explains(current[i], before);
      if (!continues || is_known[i]) continue;
      comparison.Update(before, current[i]);
      is_known[i] = is_continued = true;
    }
    if (is_withdrawn && !is_continued) continue;
    if (!is_continued && SortOf(before.kind()) == sort && before.end_ns() == 0)
      before.set_end_ns(std::max(now_ns, before.begin_ns() + 1));
    all.Add(std::move(before));
  }
  for (size_t i = 0; i < current.size(); ++i) {
    if (!is_known[i]) (*all.Add() = std::move(current[i])).set_id(++last_id);
  }
  for (auto old = all.begin(); all.size() > kMostFindings && old != all.end();)
    old = old->end_ns() != 0 ? all.erase(old) : old + 1;
  diagnosis.mutable_findings()->Swap(&all);
  if (LastId(diagnosis) < last_id) diagnosis.set_last_id(last_id);
}

Findings Ranked(const v1::Diagnosis& diagnosis) {
  Findings findings(diagnosis.findings().begin(), diagnosis.findings().end());
  for (Finding& finding : findings) finding.set_stops_job(StopsJob(finding));
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::tuple(finding.end_ns() != 0, !IsOwnCrash(finding), !IsHang(finding.kind()),
                      finding.kind() != Finding::CRASH, -finding.cost_ns());
  });
  return findings;
}

const Finding* OpenHang(const v1::Diagnosis& diagnosis) {
  const auto open = std::ranges::find_if(diagnosis.findings(), [](const Finding& finding) {
    return IsHang(finding.kind()) && finding.end_ns() == 0;
  });
  return open == diagnosis.findings().end() ? nullptr : &*open;
}

}  // namespace ranktap::diagnose
