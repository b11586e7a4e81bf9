// The hooks of a tool for NVTX and ROCTx: ranges that are pushed and popped become regions, and
// marks become marks. The numbers and layouts are those of NVTX's nvtxTypes.h.

#include <dlfcn.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <new>
#include <utility>

#include "client/api/common.h"
#include "client/mpi/modules.h"
#include "core/model/utf8.h"

namespace ranktap::api {
namespace {

// A pop names no region, but only a domain: each has its own stack. Regions must nest, so one that
// is popped from under another domain's ends with that. Those deeper than this are left out.
class Ranges {
 public:
  void Push(const void* domain, const ranktap_name* name) {
    if (count_++ >= kMost) return;
    open_[count_ - 1] = {domain, name};
    ranktap_begin_interned(name);
  }

  void Pop(const void* domain) {
    int at = count_ - 1;
    while (at >= 0 && at < kMost && (open_[at].is_popped || open_[at].domain != domain)) --at;
    if (at >= kMost) --count_;
    if (at < 0 || at >= kMost) return;
    open_[at].is_popped = true;
    while (count_ > 0 && open_[count_ - 1].is_popped) ranktap_end_interned(open_[--count_].name);
  }

  // The one that was last pushed where the next will go; or null.
  const ranktap_name* likely_name() const { return count_ < kMost ? open_[count_].name : nullptr; }

 private:
  static constexpr int kMost = 64;

  struct {
    const void* domain = nullptr;
    const ranktap_name* name = nullptr;
    bool is_popped = false;
  } open_[kMost];
  int count_ = 0;
};

// On the heap, since a library that Python loads late has only a few hundred bytes for each thread.
[[gnu::tls_model("initial-exec")]] constinit thread_local Ranges* t_ranges = nullptr;

// False if there is no memory.
[[gnu::cold]] bool MakeRanges() {
  thread_local const struct Owner {
    ~Owner() { delete std::exchange(t_ranges, nullptr); }
  } owner;
  t_ranges = new (std::nothrow) Ranges;
  return t_ranges != nullptr;
}

const char* TextOf(const ranktap_name* name) {
  return record::Label::Of(*reinterpret_cast<const segment::Name*>(name)).text.data();
}

const ranktap_name* NameOf(const char* text) {
  if (IsBad(text)) return ranktap_intern("(unnamed)");
  // Programs repeat themselves, and to compare is quicker than to look up.
  const ranktap_name* likely = t_ranges == nullptr ? nullptr : t_ranges->likely_name();
  const bool is_same =
      likely != nullptr && record::t_recorder != nullptr && std::strcmp(text, TextOf(likely)) == 0;
  return is_same ? likely : ranktap_intern(text);
}

// As UTF-8, whatever the program's locale.
const ranktap_name* NameOf(const wchar_t* wide) {
  char text[512];
  char* out = text;
  for (; wide != nullptr && *wide != 0 && out + 4 < std::end(text); ++wide)
    out = PutUtf8(*wide, out);
  *out = '\0';
  return NameOf(text);
}

struct Attributes {
  enum Message : int32_t { kText = 1, kWide, kRegistered };

  char others[32];
  Message type;
  const void* message;
};

const ranktap_name* NameOf(const Attributes* event) {
  const Attributes::Message type =
      event == nullptr || event->message == nullptr ? Attributes::Message() : event->type;
  if (type == Attributes::kRegistered) return static_cast<const ranktap_name*>(event->message);
  if (type == Attributes::kWide) return NameOf(static_cast<const wchar_t*>(event->message));
  return NameOf(type == Attributes::kText ? static_cast<const char*>(event->message) : nullptr);
}

// What NVTX gives a program when no tool listens.
constexpr int kNotTracked = -2;

template <class Text>
int PushIn(const void* domain, Text text) {
  if (t_ranges != nullptr || MakeRanges()) t_ranges->Push(domain, NameOf(text));
  return kNotTracked;
}
template <class Text>
int Push(Text text) {
  return PushIn(nullptr, text);
}

int PopIn(const void* domain) {
  if (t_ranges != nullptr) t_ranges->Pop(domain);
  return kNotTracked;
}
int Pop() { return PopIn(nullptr); }

template <class Text>
void MarkIn(const void* /*domain*/, Text text) {
  const ranktap_name* name = NameOf(text);
  if (record::ThisRecorder() != nullptr) ranktap_mark(TextOf(name));
}
template <class Text>
void Mark(Text text) {
  MarkIn(nullptr, text);
}

// The handle of a text is its name.
template <class Text>
const void* Register(const void* /*domain*/, Text text) {
  return NameOf(text);
}

// That of a domain only has to be the same for the same name.
template <class Letter>
const void* CreateDomain(const Letter* text) {
  uint64_t hash = 1;
  for (; text != nullptr && *text != 0; ++text) hash = Mix(hash, *text);
  return reinterpret_cast<const void*>(hash | 1);
}

using Hook = void (*)();
struct Callbacks {
  size_t size;
  int (*get_table)(int module, Hook*** table, unsigned* size);
};

void SetHooks(const Callbacks& callbacks, int module,
              std::initializer_list<std::pair<unsigned, void*>> hooks) {
  Hook** table = nullptr;
  unsigned size = 0;
  if (callbacks.get_table(module, &table, &size) == 0) return;
  for (const auto& [number, hook] : hooks) {
    if (number <= size && table[number] != nullptr) *table[number] = reinterpret_cast<Hook>(hook);
  }
}

// NVTX loads the tool that a variable names, or else one that is preloaded.
[[gnu::constructor]] void OfferToNvtx() {
  const record::ErrnoKeeper keeper;
  Dl_info library{};
  if (record::IsMeasured() &&
      mpi::GlobalDefinition("InitializeInjectionNvtx2Preinject") == nullptr &&
      dladdr(reinterpret_cast<void*>(&OfferToNvtx), &library) != 0)
    setenv("NVTX_INJECTION64_PATH", library.dli_fname, 0);
}

// ROCTx has no such hook, so we stand in front of its functions and pass each call on.
bool TakesRoctx() {
  static constinit std::atomic<int> answer = -1;
  if (answer < 0)
    answer = record::IsMeasured() && std::getenv("ROCP_TOOL_LIBRARIES") == nullptr &&
             std::getenv("ROCP_TOOL_LIB") == nullptr && std::getenv("HSA_TOOLS_LIB") == nullptr;
  return answer != 0;
}

// `known` is the caller's memory of the real function.
template <class Result>
Result PassOn(std::atomic<void*>& known, const char* name, auto... arguments) {
  static constinit char missing = 0;
  if (known == nullptr) {
    const record::ErrnoKeeper keeper;
    void* found = mpi::NextDefinition(name);
    known = found == nullptr ? &missing : found;
  }
  return known == &missing
             ? Result()
             : reinterpret_cast<Result (*)(decltype(arguments)...)>(known.load())(arguments...);
}

}  // namespace
}  // namespace ranktap::api

using namespace ranktap::api;

#pragma GCC visibility push(default)
extern "C" {

// Each module of a program that uses NVTX calls this once. Zero declines.
int InitializeInjectionNvtx2(const void* (*get_export_table)(uint32_t)) {
  constexpr uint32_t kCallbacksTable = 1;
  constexpr int kCore = 1;
  constexpr int kDomains = 5;
  const auto* callbacks = static_cast<const Callbacks*>(get_export_table(kCallbacksTable));
  if (callbacks == nullptr || !ranktap::record::IsMeasured()) return 0;
  const auto hook = [](unsigned number, auto* function) {
    return std::pair(number, reinterpret_cast<void*>(function));
  };
  SetHooks(*callbacks, kCore,
           {hook(1, Mark<const Attributes*>), hook(2, Mark<const char*>),
            hook(3, Mark<const wchar_t*>), hook(8, Push<const Attributes*>),
            hook(9, Push<const char*>), hook(10, Push<const wchar_t*>), hook(11, Pop)});
  SetHooks(*callbacks, kDomains,
           {hook(1, MarkIn<const Attributes*>), hook(4, PushIn<const Attributes*>), hook(5, PopIn),
            hook(10, Register<const char*>), hook(11, Register<const wchar_t*>),
            hook(12, CreateDomain<char>), hook(13, CreateDomain<wchar_t>)});
  return 1;
}

int roctxRangePushA(const char* text) {
  static constinit std::atomic<void*> real;
  if (TakesRoctx()) PushIn(reinterpret_cast<void*>(&TakesRoctx), text);
  return PassOn<int>(real, __func__, text);
}

int roctxRangePop() {
  static constinit std::atomic<void*> real;
  if (TakesRoctx()) PopIn(reinterpret_cast<void*>(&TakesRoctx));
  return PassOn<int>(real, __func__);
}

void roctxMarkA(const char* text) {
  static constinit std::atomic<void*> real;
  if (TakesRoctx()) Mark(text);
  PassOn<void>(real, __func__, text);
}

}  // extern "C"
#pragma GCC visibility pop
