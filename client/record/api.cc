// The C API, over this thread's recorder.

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

Label LabelOf(const ranktap_name* interned) {
  const auto* name = reinterpret_cast<const segment::Name*>(interned);
  return {name->hash, {reinterpret_cast<const char*>(name + 1), name->size}};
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

[[gnu::always_inline]] inline int Begin(Label label) {
  if (Recorder* recorder = ThisRecorder()) [[likely]]
    recorder->Begin(label);
  return RANKTAP_OK;
}

[[gnu::always_inline]] inline int End(Label label) {
  Recorder* recorder = ThisRecorder();
  const Fit fit = recorder == nullptr ? Fit::kInnermost : recorder->End(label.hash);
  if (fit == Fit::kInnermost) [[likely]]
    return RANKTAP_OK;
  return Misuse(fit == Fit::kOuter ? RANKTAP_MISNESTED : RANKTAP_NOT_OPEN, label.text);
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

int ranktap_begin(const char* name) { return IsBad(name) ? BadName() : Begin(Label::Of(name)); }

int ranktap_end(const char* name) { return IsBad(name) ? BadName() : End(Label::Of(name)); }

const ranktap_name* ranktap_intern(const char* name) {
  return IsBad(name) ? nullptr : Intern(Label::Of(name));
}

int ranktap_begin_interned(const ranktap_name* name) {
  return name == nullptr ? BadName() : Begin(LabelOf(name));
}

int ranktap_end_interned(const ranktap_name* name) {
  return name == nullptr ? BadName() : End(LabelOf(name));
}
