#include "client/agent/inspector.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/agent/background.h"
#include "client/agent/stacks/take_stacks.h"
#include "core/wire/codec.h"
#include "core/wire/rank_list.h"

namespace ranktap::agent {
namespace {

constexpr size_t kMostAtOnce = 4;  // Of each kind.

}  // namespace

void Inspector::Begin(const v1::Inspection& inspection, std::span<Rank* const> ranks,
                      absl::Time now) {
  std::vector<Rank*> chosen;
  for (Rank* rank : ranks) {
    if (rank->IsActive() && Includes(inspection.ranks(), rank->number())) chosen.push_back(rank);
  }
  if (chosen.empty() || !begun_.insert(inspection.id()).second) return;
  const bool is_sample = inspection.kind() == v1::Inspection::SAMPLE;
  v1::Stacks answer = AnswerTo(inspection);
  if (is_sample && samples_.size() - samples_.count(kWholeRunCallers) < kMostAtOnce) {
    const absl::Time end = now + absl::Nanoseconds(inspection.duration_ns());
    Sample& sample = samples_[inspection.id()] = {std::move(answer), now, end, end};
    for (Rank* rank : chosen) AddTo(sample, *rank);
    return;
  }
  for (const Rank* rank : chosen) answer.add_ranks(rank->number());
  std::ranges::sort(*answer.mutable_ranks());
  stack_requests_.emplace_back(std::move(answer), is_sample || stack_requests_.size() >= kMostAtOnce
                                                      ? std::future<StackCounts>()
                                                      : TakeStacks(chosen, inspection.may_stop()));
  wake_();
}

void Inspector::SampleWholeRun(Rank& rank, absl::Time now) {
  AddToWholeRun(kWholeRunSample, v1::Inspection::SAMPLE, rank, now);
}

void Inspector::WatchCallers(Rank& rank, absl::Time now) {
  has_segments_ = true;
  callers_.Add(rank.number(), rank.process().pid(), rank.segment()->view());
  AddToWholeRun(kWholeRunCallers, v1::Inspection::CALLERS, rank, now);
}

void Inspector::Observe(Rank& rank, bool expects_mpi, absl::Time now) {
  constexpr double kShareBesideLooks = 0.008;
  rank.Observe(looker_, expects_mpi);
  AddToWholeRun(kWholeRunCallers, v1::Inspection::CALLERS, rank, now);
  sampler_.LimitTo(kShareBesideLooks);
  SampleWholeRun(rank, now);
}

void Inspector::AddToWholeRun(uint64_t id, v1::Inspection::Kind kind, Rank& rank, absl::Time now) {
  v1::Inspection whole;
  whole.set_id(id);
  whole.set_kind(kind);
  whole.set_cause(v1::Inspection::WHOLE_RUN);
  // The ranks before it may all have ended, and their last word is not to be replaced.
  if (!begun_.insert(whole.id()).second && !samples_.contains(whole.id())) return;
  AddTo(samples_.try_emplace(whole.id(), Sample{AnswerTo(whole), now, absl::InfiniteFuture(), now})
            .first->second,
        rank);
}

void Inspector::Answer(absl::Time now, bool at_once, v1::Delivery& delivery) {
  stack_requests_.remove_if([&](auto& request) {
    auto& [answer, future] = request;
    if (future.valid() && !IsReady(future)) return false;
    StackCounts counts;
    for (int rank : answer.ranks())
      counts.Note(rank,
                  "The agent is busy with other inspections; try again when they have ended.");
    if (future.valid()) counts = future.get();
    counts.Encode(answer);
    answer.set_is_final(true);
    delivery.add_stacks()->Swap(&answer);
    return true;
  });
  for (auto& [id, sample] : samples_) {
    const bool is_final = now >= sample.end || std::ranges::none_of(sample.cpu_ns, [](auto& each) {
                            return each.first->IsActive();
                          });
    if (!is_final && !at_once && now < sample.tell_at) continue;
    // It is sent whole each time, so ever more seldom. A killed agent loses a twentieth at most.
    sample.tell_at =
        std::min(sample.end, now + std::max(absl::Seconds(2), (now - sample.began) / 20));
    v1::Stacks& answer = sample.answer;
    answer.set_revision(answer.revision() + 1);
    answer.set_is_final(is_final);
    answer.set_elapsed_ns(absl::ToInt64Nanoseconds(now - sample.began));
    answer.set_cpu_time_ns(0);
    for (const auto& [rank, at_start] : sample.cpu_ns)
      answer.set_cpu_time_ns(answer.cpu_time_ns() +
                             static_cast<int64_t>(rank->CpuNanoseconds() - at_start));
    v1::Stacks& sent = *delivery.add_stacks() = answer;
    if (id != kWholeRunCallers) {
      sampler_.Encode(id, sent);
    } else {
      has_segments_ ? callers_.Encode(sent) : looker_.Encode(sent);
    }
    if (id == kWholeRunCallers && has_segments_ && sent.stacks().empty()) {
      delivery.mutable_stacks()->RemoveLast();
      continue;
    }
    v1::Caveat ended;
    ended.set_text("The rank ended before the sample did.");
    for (const auto& [rank, at_start] : sample.cpu_ns) {
      if (!rank->IsActive() && answer.inspection().cause() != v1::Inspection::WHOLE_RUN)
        ended.add_ranks(rank->number());
    }
    std::ranges::sort(*ended.mutable_ranks());
    if (!ended.ranks().empty()) *sent.add_caveats() = ended;
    if (is_final) sampler_.End(id);
  }
  std::erase_if(samples_, [](const auto& entry) { return entry.second.answer.is_final(); });
}

absl::Time Inspector::due() const {
  absl::Time due = absl::InfiniteFuture();
  for (const auto& [id, sample] : samples_) due = std::min(due, sample.tell_at);
  return due;
}

std::future<StackCounts> Inspector::TakeStacks(std::span<Rank* const> ranks, bool may_stop) {
  std::vector<Target> targets;
  for (Rank* rank : ranks) targets.push_back(TargetOf(*rank));
  return InBackground([=, this] { return agent::TakeStacks(targets, may_stop, unwinder_); }, wake_);
}

Target Inspector::TargetOf(Rank& rank) const {
  const v1::Place now = rank.MainPlace();
  const std::string call = sites_.NameOf(now.site());
  const std::string last =
      rank.segment() == nullptr ? "" : sites_.NameOf(rank.segment()->watch().LastCall().site());
  std::vector<std::string> parts;
  if (!now.region().empty()) parts.push_back("in " + now.region());
  if (!call.empty() || !last.empty())
    parts.push_back(call.empty() ? "after " + last : "in " + call);
  return {rank.number(), rank.process().pid(), absl::StrJoin(parts, ", ")};
}

void Inspector::AddTo(Sample& sample, Rank& rank) {
  sample.answer.add_ranks(rank.number());
  std::ranges::sort(*sample.answer.mutable_ranks());
  sample.cpu_ns[&rank] = rank.CpuNanoseconds();
  if (sample.answer.inspection().kind() == v1::Inspection::SAMPLE)
    sampler_.Add(sample.answer.inspection().id(), {rank.number(), rank.process().pid()});
}

v1::Stacks Inspector::AnswerTo(const v1::Inspection& inspection) const {
  v1::Stacks answer;
  *answer.mutable_inspection() = inspection;
  answer.set_node(node_);
  answer.set_revision(1);
  return answer;
}

}  // namespace ranktap::agent
