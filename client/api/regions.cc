// Regions and epochs, over this thread's recorder.

#include <cstring>
#include <string_view>

#include "client/api/common.h"

namespace ranktap::api {
namespace {

using record::Label;
using record::t_recorder;
using record::ThisRecorder;

// What ranktap_intern gives in a process that cannot record, where nobody looks at it.
constexpr segment::Name kUnrecorded{.hash = 1};

const segment::Name& NameOf(const ranktap_name* interned) {
  return *reinterpret_cast<const segment::Name*>(interned);
}

int NoName() { return Misuse(RANKTAP_BAD_NAME, "a region"); }

[[gnu::noinline]] int BeginSlowly(uint64_t hash, std::string_view text, segment::Offset profiler) {
  if (record::Recorder* recorder = ThisRecorder()) recorder->regions.Begin({hash, text, profiler});
  return RANKTAP_OK;
}

[[gnu::noinline]] int EndSlowly(uint64_t hash, std::string_view text, segment::Offset profiler) {
  record::Recorder* recorder = ThisRecorder();
  return recorder == nullptr
             ? RANKTAP_OK
             : ErrorOf(recorder->regions.End({hash, text, profiler}), "region", text);
}

[[gnu::always_inline]] inline int Begin(Label label) {
  record::Recorder* recorder = t_recorder;
  if (recorder != nullptr &&
      (label.profiler == 0 || !recorder->regions.HasGauges(label.profiler)) &&
      recorder->regions.TryBegin(label.hash)) [[likely]]
    return RANKTAP_OK;
  return BeginSlowly(label.hash, label.text, label.profiler);
}

[[gnu::always_inline]] inline int End(Label label) {
  if (t_recorder != nullptr && t_recorder->regions.TryEnd(label.hash)) [[likely]]
    return RANKTAP_OK;
  return EndSlowly(label.hash, label.text, label.profiler);
}

int Switch(bool (record::RegionStack::*change)(Label), const char* what,
           const ranktap_profiler* profiler, const char* name) {
  if (IsBad(name)) return NoName();
  record::Recorder* recorder = ThisRecorder();
  if (recorder == nullptr || (recorder->regions.*change)(Label::Of(name, OffsetOf(profiler))))
    return RANKTAP_OK;
  return Misuse(RANKTAP_NOT_OPEN, what, name);
}

[[gnu::always_inline]] inline std::string_view Unpadded(const char* text, size_t size) {
  while (size >= 8 && std::memcmp(text + size - 8, "        ", 8) == 0) size -= 8;
  while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\0')) --size;
  return {text, size};
}

}  // namespace
}  // namespace ranktap::api

using namespace ranktap::api;

int ranktap_begin(const char* name) { return IsBad(name) ? NoName() : Begin(Label::Of(name)); }

int ranktap_end(const char* name) {
  if (IsBad(name)) return NoName();
  ranktap::record::Recorder* recorder = t_recorder;
  if (recorder != nullptr && std::strcmp(name, recorder->regions.innermost_name()) == 0 &&
      recorder->regions.TryEndInnermost()) [[likely]]
    return RANKTAP_OK;
  return EndSlowly(ranktap::Hash(name), name, 0);
}

int ranktap_pause(const char* name) { return ranktap_pause_in(nullptr, name); }
int ranktap_resume(const char* name) { return ranktap_resume_in(nullptr, name); }

int ranktap_begin_in(ranktap_profiler* profiler, const char* name) {
  return IsBad(name) ? NoName() : Begin(Label::Of(name, OffsetOf(profiler)));
}

int ranktap_end_in(ranktap_profiler* profiler, const char* name) {
  return IsBad(name) ? NoName() : End(Label::Of(name, OffsetOf(profiler)));
}

int ranktap_pause_in(ranktap_profiler* profiler, const char* name) {
  return Switch(&ranktap::record::RegionStack::Pause, "the running region", profiler, name);
}

int ranktap_resume_in(ranktap_profiler* profiler, const char* name) {
  return Switch(&ranktap::record::RegionStack::Resume, "the paused region", profiler, name);
}

int ranktap_begin_padded(ranktap_profiler* profiler, const char* text, size_t size) {
  const std::string_view name = Unpadded(text, text == nullptr ? 0 : size);
  return name.empty() ? NoName() : Begin(Label::Of(name, OffsetOf(profiler)));
}

int ranktap_end_padded(ranktap_profiler* profiler, const char* text, size_t size) {
  const std::string_view name = Unpadded(text, text == nullptr ? 0 : size);
  return name.empty() ? NoName() : End(Label::Of(name, OffsetOf(profiler)));
}

const ranktap_name* ranktap_intern(const char* name) { return ranktap_intern_in(nullptr, name); }

const ranktap_name* ranktap_intern_in(ranktap_profiler* profiler, const char* name) {
  if (IsBad(name)) return nullptr;
  ranktap::record::Recorder* recorder = ThisRecorder();
  return reinterpret_cast<const ranktap_name*>(
      recorder == nullptr ? &kUnrecorded : recorder->Intern(Label::Of(name, OffsetOf(profiler))));
}

int ranktap_begin_interned(const ranktap_name* name) {
  return name == nullptr ? NoName() : Begin(Label::Of(NameOf(name)));
}

int ranktap_end_interned(const ranktap_name* name) {
  return name == nullptr ? NoName() : End(Label::Of(NameOf(name)));
}

int ranktap_epoch_begin(const char* name) {
  if (IsBad(name)) return Misuse(RANKTAP_BAD_NAME, "an epoch");
  if (ranktap::record::Recorder* recorder = ThisRecorder()) {
    ranktap::record::ThisBoard()->BeginEpoch(recorder->ledger, name);
    recorder->regions.CatchUp();
  }
  return RANKTAP_OK;
}

int ranktap_epoch_end(const char* name) {
  if (IsBad(name)) return Misuse(RANKTAP_BAD_NAME, "an epoch");
  ranktap::record::Recorder* recorder = ThisRecorder();
  if (recorder == nullptr) return RANKTAP_OK;
  const ranktap::record::Fit fit = ranktap::record::ThisBoard()->EndEpoch(recorder->ledger, name);
  recorder->regions.CatchUp();
  return ErrorOf(fit, "epoch", name);
}
