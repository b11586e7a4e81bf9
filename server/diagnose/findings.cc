#include "server/diagnose/findings.h"

#include <algorithm>
#include <tuple>

namespace ranktap::diagnose {
namespace {

using v1::Finding;

constexpr int kMostFindings = 200;

bool Overlap(const Finding& one, const Finding& other) {
  return (one.ranks().empty() && other.ranks().empty()) ||
         std::ranges::any_of(one.ranks(), [&](int rank) {
           return std::ranges::binary_search(other.ranks(), rank);
         });
}

// Ranks cross a threshold one by one, the first to die may be heard of last, and slowness comes and
// goes about its own threshold: none of these is news.
bool Continues(const Finding& now, const Finding& before) {
  if (now.kind() != before.kind()) return false;
  const Sort sort = SortOf(now.kind());
  if (sort == Sort::kSlow) return now.kind() != Finding::STRAGGLER || Overlap(now, before);
  return before.end_ns() == 0 && (sort == Sort::kCrash || Overlap(now, before));
}

}  // namespace

Sort SortOf(Finding::Kind kind) {
  if (kind == Finding::CRASH) return Sort::kCrash;
  return IsHang(kind) || kind == Finding::LONG_PHASE ? Sort::kStuck : Sort::kSlow;
}

void Record(Sort sort, Findings current, int64_t now_ns, v1::Diagnosis& diagnosis) {
  auto& all = *diagnosis.mutable_findings();
  int last_id = all.empty() ? 0 : all.rbegin()->id();
  for (Finding& before : all) {
    if (SortOf(before.kind()) != sort) continue;
    const auto now = std::ranges::find_if(
        current, [&](const Finding& finding) { return Continues(finding, before); });
    if (now == current.end()) {
      if (before.end_ns() == 0) before.set_end_ns(std::max(now_ns, before.begin_ns() + 1));
      continue;
    }
    now->set_id(before.id());
    if (now->inspection() == 0) now->set_inspection(before.inspection());
    if (sort != Sort::kCrash) now->set_begin_ns(std::min(now->begin_ns(), before.begin_ns()));
    before = std::move(*now);
    current.erase(now);
  }
  for (Finding& fresh : current) (*all.Add() = std::move(fresh)).set_id(++last_id);
  for (auto old = all.begin(); all.size() > kMostFindings && old != all.end();)
    old = old->end_ns() != 0 ? all.erase(old) : old + 1;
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
