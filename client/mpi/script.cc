#include "client/mpi/script.h"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <optional>
#include <utility>

#include "client/interpreter/frames.h"
#include "client/mpi/handle_table.h"
#include "client/mpi/modules.h"
#include "client/mpi/uncaught.h"
#include "client/record/process.h"

namespace ranktap::mpi::script {
namespace {

using interpreter::Place;
using interpreter::RawFrame;

// A thread's own frames cannot change while it is in MPI; but see OwnState.
struct OwnMemory {
  static bool Read(uint64_t address, void* into, size_t bytes) {
    __builtin_memcpy(into, reinterpret_cast<const void*>(address), bytes);
    return true;
  }
};

// The same through the kernel, where a wrong address does no harm.
struct DoubtedMemory {
  static bool Read(uint64_t address, void* into, size_t bytes) {
    const iovec to{into, bytes};
    const iovec from{reinterpret_cast<void*>(address), bytes};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == static_cast<ssize_t>(bytes);
  }
};

struct Line {
  char* text;  // See segment::Call.
  uint32_t size;
  int32_t number;
};

// Each piece of code that a script compiles as it goes has new ones.
constexpr int kMostLines = 50'000;

constinit std::mutex mutex;
using StateGetter = uint64_t();
constinit StateGetter* this_thread_state = nullptr;
// Set once, before MPI is open or `bindings_bytes` is stored.
constinit std::optional<interpreter::Frames<OwnMemory>> frames;
constinit HandleTable<Line> lines;
constinit int line_count = 0;

constinit std::atomic<uint64_t> main_state{0};
constinit std::atomic<bool> may_others_read{false};
constinit std::atomic<int> other_readers{0};

// This thread's state, or zero, for as long as this lives. When Python ends, its main thread frees
// the frames of threads that still run. So those read only while we are sure to hear of that first.
class OwnState {
 public:
  OwnState() : state_(frames ? this_thread_state() : 0), is_main_(state_ == main_state) {
    if (is_main_) return;
    ++other_readers;
    if (!may_others_read) state_ = 0;
  }
  OwnState(const OwnState&) = delete;
  ~OwnState() {
    if (!is_main_) --other_readers;
  }

  size_t Walk(std::span<RawFrame> into) const { return state_ == 0 ? 0 : Walk(*frames, into); }
  size_t Walk(const interpreter::Frames<OwnMemory>& reader, std::span<RawFrame> into) const {
    return state_ == 0 ? 0 : reader.Walk(state_, into);
  }

 private:
  uint64_t state_;
  const bool is_main_;
};

// Once for each version, so that its layout is a constant.
template <size_t kVersion>
[[gnu::flatten]] CallKey KeyOfLineIn(CallKey key) {
  constexpr interpreter::Frames reader(interpreter::kLayouts[kVersion], 0, OwnMemory());
  const OwnState state;
  RawFrame frame;
  if (state.Walk(reader, {&frame, 1}) == 0) return key;
  return CallKey::Of(key.function(),
                     reinterpret_cast<const void*>(reader.IdOf(frame) >> 17 | uint64_t{1} << 47));
}

constexpr auto kKeysOfLine = []<size_t... kVersions>(std::index_sequence<kVersions...>) {
  return std::array{KeyOfLineIn<kVersions>...};
}
(std::make_index_sequence<std::size(interpreter::kLayouts)>());
using LineKeyer = CallKey(CallKey);
constinit LineKeyer* key_of_line = nullptr;  // Set with `frames`.

void SetRunning(bool is_running) {
  main_state = this_thread_state();
  may_others_read = is_running;
  // With a limit, since a forked child may have the count of a thread that it lacks.
  for (int left = 1000; !is_running && other_readers != 0 && left > 0; --left) usleep(1000);
}

uint64_t AddressOf(const char* symbol) {
  return reinterpret_cast<uint64_t>(GlobalDefinition(symbol));
}

// Other interpreters borrow CPython's version numbers, so it must also be seen to have its layout.
void TryInterpreter() {
  const auto version = reinterpret_cast<const char* (*)()>(GlobalDefinition("Py_GetVersion"));
  const auto state =
      reinterpret_cast<StateGetter*>(GlobalDefinition("PyGILState_GetThisThreadState"));
  if (version == nullptr || state == nullptr || std::strncmp(version(), "3.", 2) != 0) return;
  const interpreter::Layout* layout = interpreter::Layout::Of(std::atoi(version() + 2));
  if (layout == nullptr || state() == 0) return;
  const interpreter::Frames doubted(*layout, AddressOf("PyCode_Type"), DoubtedMemory());
  RawFrame frame;
  Place place;
  if (!doubted.Suits(AddressOf("_PyRuntime")) || doubted.Walk(state(), {&frame, 1}) == 0 ||
      !doubted.Describe(frame, place))
    return;
  this_thread_state = state;
  key_of_line = kKeysOfLine[layout - interpreter::kLayouts];
  frames.emplace(*layout, AddressOf("PyCode_Type"), OwnMemory());
  main_state = state();
  WatchForExit(SetRunning);
}

// Of this thread. While a module is imported, it is the line of the `import`.
Line DescribeLine() {
  RawFrame raw[16];
  const OwnState state;
  const size_t count = state.Walk(raw);
  Place place;
  size_t at = 0;
  do {
    if (at == count || !frames->Describe(raw[at++], place)) return {};
  } while (std::string_view(place.file).starts_with("<frozen importlib"));
  const int number = place.line;
  for (Place caller; at < count && frames->Describe(raw[at++], caller) && place.IsPartOf(caller);)
    place = caller;
  const size_t size = std::strlen(place.file) + 1 + std::strlen(place.function);
  char* text = static_cast<char*>(std::malloc(size + 1));
  if (text == nullptr) return {};
  std::snprintf(text, size + 1, "%s%c%s", place.file, '\0', place.function);
  return {text, static_cast<uint32_t>(size), number};
}

}  // namespace

void MeetInterpreter() {
  const std::lock_guard lock(mutex);
  if (!frames) TryInterpreter();
}

bool MeetCaller(uintptr_t site) {
  const std::optional<dl_phdr_info> module = ModuleHolding(site);
  if (!module || std::strstr(module->dlpi_name, "/mpi4py/") == nullptr) return false;
  const std::lock_guard lock(mutex);
  if (!frames) TryInterpreter();
  segment::Header& header = record::ThisArena()->header();
  if (!frames) {
    header.caveats |= segment::kUnknownPython;
    return false;
  }
  if (header.python_thread == 0) header.python_thread = this_thread_state();
  for (const ElfW(Phdr) & part : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const uintptr_t start = module->dlpi_addr + part.p_vaddr;
    if (part.p_type != PT_LOAD || site - start >= part.p_memsz || bindings_bytes != 0) continue;
    bindings_start = start;
    bindings_bytes = part.p_memsz;
  }
  return true;
}

CallKey KeyOfLine(CallKey key) { return key_of_line(key); }

record::Site SiteOfLine(uintptr_t site) {
  const std::lock_guard lock(mutex);
  Line* line = lines.Find(site);
  if (line == nullptr && line_count < kMostLines && (line = lines.FindOrAdd(site)) != nullptr) {
    ++line_count;
    *line = DescribeLine();
  }
  if (line == nullptr || line->text == nullptr) return {};
  return {{line->text, line->size}, static_cast<uint64_t>(line->number)};
}

size_t CopyFrames(std::span<RawFrame> into, uint64_t* ids) {
  const OwnState state;
  const size_t count = state.Walk(into);
  for (size_t i = 0; i < count; ++i) ids[i] = frames->IdOf(into[i]);
  return count;
}

}  // namespace ranktap::mpi::script
