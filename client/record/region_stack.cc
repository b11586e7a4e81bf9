#include "client/record/region_stack.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "client/record/hardware.h"

namespace ranktap::record {

using segment::Offset;
using segment::Region;

// Gauges, and what their owner keeps while the region runs.
struct RegionStack::GaugeRecord : segment::Gauges {
  void Add(const Reading& change) {
    for (size_t i = 0; i < totals.size(); ++i) totals[i].Add(change.values[i]);
  }

  GaugeChoice choice;
  Reading at_entry;
};

RegionStack::RegionStack(ProcessState& process_state, ThreadRecords& records,
                         segment::Thread& thread, Frames& frames)
    : top_(frames),
      limit_(frames + kMaxDepth),
      records_(records),
      thread_(thread),
      root_(frames),
      scope_(frames),
      process_state_(process_state),
      clock_(process_state.arena().clock()) {
  unread_.name = records.NameOf(Label::Of(kOther), Budget::kReserve);
  if (unread_.name != 0)
    root_->region = records.Add<Region>(nullptr, 0, Budget::kReserve, [](Region&) {});
}

void RegionStack::Begin(Label label) {
  if (is_reading_gauges_) return;
  Prepare();
  if (top_ == limit_) {
    too_deep_.Begin(label.hash);
    process_state_.arena().Admit(segment::kFoldedRegions);
    Region& other = *RecordFor(top_->region, Label::Of(kOther, label.profiler));
    other.calls.Add(1);
    other.ended_calls.Add(1);
  } else {
    Frame& frame = *++top_ = {label.hash};
    Enter(frame, label);
    frame.region->calls.Add(1);
  }
  Settle();
}

Fit RegionStack::End(Label label) {
  if (is_reading_gauges_) return Fit::kInnermost;
  Prepare();
  Fit fit = Fit::kNone;
  Frame* named = Innermost(label.hash, [](const Frame&) { return true; });
  if (!too_deep_.empty() && too_deep_.End(label.hash, named != nullptr)) {
    fit = Fit::kInnermost;
  } else if (named != nullptr) {
    LeaveFrom(named);
    int ended = too_deep_.empty() ? 0 : 1;
    if (ended != 0) too_deep_ = {};
    Frame* kept = named - 1;
    for (Frame* frame = named; frame <= top_; ++frame) {
      if (frame == named || LabelOf(*frame).profiler == label.profiler) {
        Finish(*frame);
        ++ended;
      } else {
        *++kept = std::exchange(*frame, {});
      }
    }
    top_ = kept;
    EnterFrom(named);
    fit = ended == 1 ? Fit::kInnermost : Fit::kOuter;
  }
  Settle();
  return fit;
}

bool RegionStack::Pause(Label label) {
  if (is_reading_gauges_ || !too_deep_.empty()) return true;
  Prepare();
  Frame* named = Innermost(label.hash, [](const Frame& frame) { return frame.paused == nullptr; });
  if (named != nullptr) {
    LeaveFrom(named);
    named->paused = named->region;
    ++unusual_;
    for (Frame* inner = named + 1; inner <= top_; ++inner) {
      if (inner->home != nullptr) continue;
      inner->home = inner->paused != nullptr ? inner->paused : inner->region;
      ++unusual_;
    }
    EnterFrom(named);
  }
  Settle();
  return named != nullptr;
}

bool RegionStack::Resume(Label label) {
  if (is_reading_gauges_ || !too_deep_.empty()) return true;
  Prepare();
  Frame* named = Innermost(label.hash, [](const Frame& frame) { return frame.paused != nullptr; });
  if (named != nullptr) {
    LeaveFrom(named);
    named->region = std::exchange(named->paused, nullptr);
    --unusual_;
    EnterFrom(named);
  }
  Settle();
  return named != nullptr;
}

void RegionStack::EndAll() {
  too_deep_ = {};
  LeaveFrom(scope_ + 1);
  while (top_ != scope_) Finish(*top_--);
}

// An epoch's frame has its serial for a hash, which no name is taken to have.
void RegionStack::CatchUp() {
  if (epochs_version_ == process_state_.epochs_version() || is_reading_gauges_) return;
  epochs_version_ = process_state_.epochs_version();
  const Epochs epochs = process_state_.epochs();
  const Frame* const regions_were = scope_ + 1;
  const auto regions = top_ - scope_;
  LeaveFrom(scope_ + 1);
  const auto is_current = [&](const Frame* frame) {
    return frame - root_ <= epochs.depth && epochs.open[frame - root_ - 1].serial == frame->hash;
  };
  for (; scope_ != root_ && !is_current(scope_); --scope_) scope_->region->time.Stop(clock_.Now());

  std::memmove(root_ + epochs.depth + 1, regions_were, regions * sizeof(Frame));
  for (; scope_ - root_ < epochs.depth; ++scope_) {
    const Epochs::Epoch& epoch = epochs.open[scope_ - root_];
    const uint64_t key = ~process_state_.arena().At<segment::Name>(epoch.name)->hash;
    Region* record =
        records_.FindOrAdd<Region>(scope_->region, key, epoch.name, Budget::kReserve,
                                   [](Region& added) { added.kind = segment::Kind::kEpoch; });
    scope_[1] = {epoch.serial, record != nullptr ? record : &unread_};
    scope_[1].region->calls.Add(1);
    scope_[1].region->time.Start(clock_.Now());
  }
  top_ = scope_ + regions;
  limit_ = scope_ + kMaxDepth;
  std::fill(top_ + 1, root_ + std::extent_v<Frames>, Frame{});
  EnterFrom(scope_ + 1);
}

void RegionStack::AddWork(Reading work) {
  CatchUp();
  for (Frame* frame = root_; frame <= top_; ++frame) {
    GaugeRecord* gauges = frame->paused != nullptr ? nullptr : GaugesOf(*frame->region);
    if (gauges == nullptr) continue;
    Reading counted = work;
    if ((gauges->choice.named & kFlopsGauge) != 0) {
      const HardwareCounts hardware = ReadHardwareCounts();
      if (hardware.flops) counted[kFlops] = 0;
      if (hardware.accesses) counted[kAccesses] = counted[kAccessedBytes] = 0;
    }
    gauges->Add(counted);
  }
}

void RegionStack::ReadGauges() {
  if (unusual_ == 0 || is_reading_gauges_) return;
  LeaveFrom(scope_ + 1);
  EnterFrom(scope_ + 1);
}

void RegionStack::ReadGaugesAtExit() {
  for (Frame* frame = top_; frame != scope_ && !is_reading_gauges_; --frame) {
    auto* gauges = static_cast<GaugeRecord*>(frame->region->gauges);
    if (frame->paused != nullptr || gauges == nullptr || !gauges->choice) continue;
    gauges->choice.own = nullptr;
    gauges->at_entry[kOwnGauge] = 0;
    const Reading now = Read(gauges->choice);
    gauges->Add(now - std::exchange(gauges->at_entry, now));
  }
}

// Cleared before looking, so that no news is lost.
void RegionStack::Prepare() {
  if (IsSlow()) thread_.slow_regions = false;
  CatchUp();
}

void RegionStack::Settle() {
  if (!clock_.is_counter() || !too_deep_.empty() || unusual_ != 0 ||
      process_state_.GaugesOf(0).Get())
    thread_.slow_regions.store(true, std::memory_order_relaxed);
}

RegionStack::Frame* RegionStack::Innermost(uint64_t hash, auto accepts) {
  for (Frame* frame = top_; frame != scope_; --frame) {
    if (frame->hash == hash && accepts(*frame)) return frame;
  }
  return nullptr;
}

Label RegionStack::LabelOf(const Frame& frame) const {
  const Region& own = frame.paused != nullptr ? *frame.paused : *frame.region;
  return Label::Of(*process_state_.arena().At<segment::Name>(own.name));
}

Region* RegionStack::RecordFor(Region* parent, Label label) {
  if (auto* known = records_.Find<Region>(parent, label.hash)) return known;
  for (const auto& [tried, budget] : {std::pair(label, Budget::kRegions),
                                      {Label::Of(kOther, label.profiler), Budget::kReserve}}) {
    const Offset name = records_.NameOf(tried, budget);
    const char* text =
        label.profiler == 0 ? process_state_.arena().At<char>(name + sizeof(segment::Name)) : "";
    const auto fill = [text](Region& added) { added.text = text; };
    if (Region* region = name == 0
                             ? nullptr
                             : records_.FindOrAdd<Region>(parent, tried.hash, name, budget, fill))
      return region;
  }
  return &unread_;
}

RegionStack::GaugeRecord* RegionStack::GaugesOf(Region& region) {
  if (region.gauges == nullptr)
    region.gauges = records_.Add<GaugeRecord>(&region, 0, Budget::kGauges, [](GaugeRecord&) {});
  return static_cast<GaugeRecord*>(region.gauges);
}

// The program's own gauge may use regions itself, which then count for nothing.
Reading RegionStack::Read(const GaugeChoice& choice) {
  uint32_t caveats = 0;
  is_reading_gauges_ = true;
  thread_.slow_regions.store(true, std::memory_order_relaxed);
  const Reading reading = choice.Read(caveats);
  is_reading_gauges_ = false;
  process_state_.arena().Admit(caveats);
  return reading;
}

// The frame's `start` holds the call's length so far, as Leave left it.
void RegionStack::Enter(Frame& frame, Label label) {
  Region* parent = (&frame - 1)->region;
  frame.region = RecordFor(parent, label);
  if (frame.home == frame.region) {
    frame.home = nullptr;
    --unusual_;
  }
  if (frame.paused != nullptr) {
    frame.paused = std::exchange(frame.region, parent);
    return;
  }
  const GaugeChoice choice = process_state_.GaugesOf(label.profiler).Get();
  if (GaugeRecord* gauges = choice ? GaugesOf(*frame.region) : nullptr) {
    gauges->at_entry = Read(gauges->choice = choice);
    ++unusual_;
  }
  const uint64_t now = clock_.Now();
  frame.region->time.Start(now);
  frame.start = now - frame.start;
}

void RegionStack::Leave(Frame& frame) {
  if (frame.paused != nullptr) return;
  const uint64_t now = clock_.Now();
  frame.region->time.Stop(now);
  frame.start = now - frame.start;
  auto* gauges = static_cast<GaugeRecord*>(frame.region->gauges);
  if (gauges == nullptr || !gauges->choice) return;
  GaugeChoice choice = std::exchange(gauges->choice, {});
  // An own gauge that has been taken away may have no data any more.
  const GaugeChoice current = process_state_.GaugesOf(LabelOf(frame).profiler).Get();
  if (choice.own != current.own || choice.data != current.data) {
    choice.own = nullptr;
    gauges->at_entry[kOwnGauge] = 0;
  }
  gauges->Add(Read(choice) - gauges->at_entry);
  --unusual_;
}

void RegionStack::LeaveFrom(Frame* lowest) {
  for (Frame* frame = top_; frame >= lowest; --frame) Leave(*frame);
}

void RegionStack::EnterFrom(Frame* lowest) {
  for (Frame* frame = lowest; frame <= top_; ++frame) Enter(*frame, LabelOf(*frame));
}

// For a frame that has been left. The hot path expects the frames above the top to be clear.
void RegionStack::Finish(Frame& frame) {
  Region* counted_in = frame.region;
  for (Region* other : {frame.paused, frame.home}) {
    if (other == nullptr) continue;
    counted_in = other;
    --unusual_;
  }
  CountCall(*counted_in, frame.start);
  frame = {};
}

}  // namespace ranktap::record
