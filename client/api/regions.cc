// Regions and epochs, over this thread's recorder.

#include <cstring>
#include <string_view>

#include "client/api/common.h"
#include "client/api/constants.h"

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

// Relaxed: the slow way looks again.
[[gnu::always_inline]] inline bool IsOff() {
  return t_recorder == nullptr && record::is_switched_off.load(std::memory_order_relaxed);
}

// The ways to name a region. Each fits in registers and gives its label on demand, so that the hot
// path keeps nothing on the stack for the slow one.
struct Interned {
  Label label() const { return Label::Of(*name); }

  const segment::Name* name;
};

struct Spelled {
  [[gnu::always_inline]] Label label() const { return Label::Of({text, size}, profiler); }

  const char* text;
  uint32_t size;
  segment::Offset profiler;
};

Spelled Spell(std::string_view name, const ranktap_profiler* profiler = nullptr) {
  return {name.data(), static_cast<uint32_t>(name.size()), OffsetOf(profiler)};
}

[[gnu::noinline]] int BeginSlowly(auto name) {
  if (record::Recorder* recorder = ThisRecorder()) recorder->regions.Begin(name.label());
  return RANKTAP_OK;
}

[[gnu::noinline]] int EndSlowly(auto name) {
  record::Recorder* recorder = ThisRecorder();
  const Label label = name.label();
  return recorder == nullptr ? RANKTAP_OK
                             : ErrorOf(recorder->regions.End(label), "region", label.text);
}

// `word` is zero unless the name is a constant, of the default profiler.
[[gnu::always_inline]] inline int Begin(auto name, uint64_t word = 0) {
  record::Recorder* recorder = t_recorder;
  if (recorder == nullptr) return IsOff() ? RANKTAP_OK : BeginSlowly(name);
  const Label label = name.label();
  if (label.profiler != 0) [[unlikely]] {
    if (recorder->regions.HasGauges(label.profiler)) return BeginSlowly(name);
  }
  if (!recorder->regions.TryBegin(label.hash)) [[unlikely]]
    return BeginSlowly(name);
  if (word != 0) recorder->regions.NoteConstant(word);
  return RANKTAP_OK;
}

[[gnu::always_inline]] inline int End(auto name) {
  record::Recorder* recorder = t_recorder;
  if (recorder == nullptr) return IsOff() ? RANKTAP_OK : EndSlowly(name);
  if (recorder->regions.TryEnd(name.label().hash)) [[likely]]
    return RANKTAP_OK;
  return EndSlowly(name);
}

// Apart, so that a constant, or a process that is switched off, does not pay for their stack
// frames.
[[gnu::noinline]] int BeginByName(const char* name) {
  return Begin(Spell(name), Constants::Hold(name) ? Constants::WordOf(name) : 0);
}

[[gnu::noinline]] int EndByName(const char* name) {
  record::Recorder* recorder = t_recorder;
  if (recorder != nullptr && std::strcmp(name, recorder->regions.innermost_name()) == 0 &&
      recorder->regions.TryEndInnermost()) [[likely]]
    return RANKTAP_OK;
  return EndSlowly(Spell(name));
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
  if (size > 0 && text[size - 1] != ' ' && text[size - 1] != '\0') [[likely]]
    return {text, size};
  while (size >= 8 && std::memcmp(text + size - 8, "        ", 8) == 0) size -= 8;
  while (size > 0 && (text[size - 1] == ' ' || text[size - 1] == '\0')) --size;
  return {text, size};
}

[[gnu::noinline]] int BeginPadded(ranktap_profiler* profiler, const char* text, size_t size) {
  const std::string_view name = Unpadded(text, text == nullptr ? 0 : size);
  if (name.empty()) return NoName();
  if (profiler != nullptr) return Begin(Spell(name, profiler));
  const bool is_constant = Constants::Hold(text) && size <= Constants::kLongest;
  return Begin(Spell(name), is_constant ? Constants::WordOf(text, size) : 0);
}

[[gnu::noinline]] int EndPadded(ranktap_profiler* profiler, const char* text, size_t size) {
  const std::string_view name = Unpadded(text, text == nullptr ? 0 : size);
  return name.empty() ? NoName() : End(Spell(name, profiler));
}

// Whether a padded name's word can be that of no other name.
[[gnu::always_inline]] inline bool HasWord(const ranktap_profiler* profiler, size_t size) {
  return t_recorder != nullptr && profiler == nullptr && size - 1 < Constants::kLongest;
}

}  // namespace
}  // namespace ranktap::api

using namespace ranktap::api;

int ranktap_begin(const char* name) {
  if (IsBad(name)) return NoName();
  if (t_recorder != nullptr && t_recorder->regions.TryBeginConstant(Constants::WordOf(name)))
    return RANKTAP_OK;
  return IsOff() ? RANKTAP_OK : BeginByName(name);
}

int ranktap_end(const char* name) {
  if (IsBad(name)) return NoName();
  if (t_recorder != nullptr && t_recorder->regions.TryEndConstant(Constants::WordOf(name)))
    return RANKTAP_OK;
  return IsOff() ? RANKTAP_OK : EndByName(name);
}

int ranktap_pause(const char* name) { return ranktap_pause_in(nullptr, name); }
int ranktap_resume(const char* name) { return ranktap_resume_in(nullptr, name); }

int ranktap_begin_in(ranktap_profiler* profiler, const char* name) {
  return IsBad(name) ? NoName() : Begin(Spell(name, profiler));
}

int ranktap_end_in(ranktap_profiler* profiler, const char* name) {
  return IsBad(name) ? NoName() : End(Spell(name, profiler));
}

int ranktap_pause_in(ranktap_profiler* profiler, const char* name) {
  return Switch(&ranktap::record::RegionStack::Pause, "the running region", profiler, name);
}

int ranktap_resume_in(ranktap_profiler* profiler, const char* name) {
  return Switch(&ranktap::record::RegionStack::Resume, "the paused region", profiler, name);
}

int ranktap_begin_padded(ranktap_profiler* profiler, const char* text, size_t size) {
  if (HasWord(profiler, size) &&
      t_recorder->regions.TryBeginConstant(Constants::WordOf(text, size)))
    return RANKTAP_OK;
  return BeginPadded(profiler, text, size);
}

int ranktap_end_padded(ranktap_profiler* profiler, const char* text, size_t size) {
  if (HasWord(profiler, size) && t_recorder->regions.TryEndConstant(Constants::WordOf(text, size)))
    return RANKTAP_OK;
  return EndPadded(profiler, text, size);
}

const ranktap_name* ranktap_intern(const char* name) { return ranktap_intern_in(nullptr, name); }

const ranktap_name* ranktap_intern_in(ranktap_profiler* profiler, const char* name) {
  if (IsBad(name)) return nullptr;
  ranktap::record::Recorder* recorder = ThisRecorder();
  return reinterpret_cast<const ranktap_name*>(
      recorder == nullptr ? &kUnrecorded : recorder->Intern(Label::Of(name, OffsetOf(profiler))));
}

int ranktap_begin_interned(const ranktap_name* name) {
  return name == nullptr ? NoName() : Begin(Interned{&NameOf(name)});
}

int ranktap_end_interned(const ranktap_name* name) {
  return name == nullptr ? NoName() : End(Interned{&NameOf(name)});
}

int ranktap_epoch_begin(const char* name) {
  if (IsBad(name)) return Misuse(RANKTAP_BAD_NAME, "an epoch");
  if (ranktap::record::Recorder* recorder = ThisRecorder()) {
    ranktap::record::ThisProcessState()->BeginEpoch(recorder->records, name);
    recorder->regions.CatchUp();
  }
  return RANKTAP_OK;
}

int ranktap_epoch_end(const char* name) {
  if (IsBad(name)) return Misuse(RANKTAP_BAD_NAME, "an epoch");
  ranktap::record::Recorder* recorder = ThisRecorder();
  if (recorder == nullptr) return RANKTAP_OK;
  const ranktap::record::Fit fit =
      ranktap::record::ThisProcessState()->EndEpoch(recorder->records, name);
  recorder->regions.CatchUp();
  return ErrorOf(fit, "epoch", name);
}
