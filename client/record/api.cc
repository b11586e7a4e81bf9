// The C API, over this thread's recorder.

#include <cstring>
#include <string_view>

#include "client/record/notice.h"
#include "client/record/process.h"
#pragma GCC visibility push(default)
#include "ranktap.h"
#pragma GCC visibility pop

namespace ranktap::record {
namespace {

// What ranktap_intern gives in a process that cannot record, where nobody looks at it.
constexpr segment::Name kUnrecorded{.hash = 1};

const segment::Name& NameOf(const ranktap_name* interned) {
  return *reinterpret_cast<const segment::Name*>(interned);
}

std::string_view TextOf(const segment::Name& name) {
  return {reinterpret_cast<const char*>(&name + 1), name.size};
}

[[gnu::cold]] int Misuse(int error, std::string_view name) {
  const Arena* arena = ThisArena();
  if (arena == nullptr || arena->header().misuses++ != 0) return error;
  const int size = static_cast<int>(std::min<size_t>(name.size(), 100));
  constexpr char kOnce[] = "later misuses are only counted";
  if (error == RANKTAP_BAD_NAME) Notice("a region needs a name; %s", kOnce);
  if (error == RANKTAP_NOT_OPEN)
    Notice("region \"%.*s\" ended but was not open; %s", size, name.data(), kOnce);
  if (error == RANKTAP_MISNESTED)
    Notice("region \"%.*s\" ended with others open inside it; %s", size, name.data(), kOnce);
  return error;
}

[[gnu::noinline]] int BeginSlowly(uint64_t hash, std::string_view name) {
  if (Recorder* recorder = ThisRecorder()) recorder->Begin({hash, name});
  return RANKTAP_OK;
}

[[gnu::noinline]] int EndSlowly(uint64_t hash, std::string_view name) {
  Recorder* recorder = ThisRecorder();
  const Fit fit = recorder == nullptr ? Fit::kInnermost : recorder->End(hash);
  if (fit == Fit::kInnermost) return RANKTAP_OK;
  return Misuse(fit == Fit::kOuter ? RANKTAP_MISNESTED : RANKTAP_NOT_OPEN, name);
}

[[gnu::always_inline]] inline int Begin(uint64_t hash, std::string_view name) {
  if (t_recorder != nullptr && t_recorder->TryBegin(hash)) [[likely]]
    return RANKTAP_OK;
  return BeginSlowly(hash, name);
}

[[gnu::always_inline]] inline int End(uint64_t hash, std::string_view name) {
  if (t_recorder != nullptr && t_recorder->TryEnd(hash)) [[likely]]
    return RANKTAP_OK;
  return EndSlowly(hash, name);
}

bool IsBad(const char* name) { return name == nullptr || *name == '\0'; }

const ranktap_name* Intern(Label label) {
  Recorder* recorder = ThisRecorder();
  return reinterpret_cast<const ranktap_name*>(recorder == nullptr ? &kUnrecorded
                                                                   : recorder->Intern(label));
}

int BadName() { return Misuse(RANKTAP_BAD_NAME, {}); }

}  // namespace
}  // namespace ranktap::record

using namespace ranktap::record;

int ranktap_begin(const char* name) {
  if (IsBad(name)) return BadName();
  const std::string_view text = name;
  return Begin(ranktap::Hash(text), text);
}

int ranktap_end(const char* name) {
  if (IsBad(name)) return BadName();
  Recorder* recorder = t_recorder;
  if (recorder != nullptr && std::strcmp(name, recorder->innermost_name()) == 0 &&
      recorder->TryEndInnermost()) [[likely]]
    return RANKTAP_OK;
  return EndSlowly(ranktap::Hash(name), name);
}

const ranktap_name* ranktap_intern(const char* name) {
  return IsBad(name) ? nullptr : Intern(Label::Of(name));
}

int ranktap_begin_interned(const ranktap_name* name) {
  return name == nullptr ? BadName() : Begin(NameOf(name).hash, TextOf(NameOf(name)));
}

int ranktap_end_interned(const ranktap_name* name) {
  return name == nullptr ? BadName() : End(NameOf(name).hash, TextOf(NameOf(name)));
}
