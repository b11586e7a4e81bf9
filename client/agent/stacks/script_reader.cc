#include "client/agent/stacks/script_reader.h"

#include <sys/uio.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/match.h"
#include "core/os/system.h"
#include "core/text/text.h"

namespace ranktap::agent {
namespace {

using interpreter::RawFrame;

constexpr size_t kMostScriptFrames = 128;
constexpr size_t kMostPlaces = 4000;

constexpr char kUnknownPython[] =
    "This Python is not CPython 3.9 to 3.14 with the GIL, so its own functions are shown in place "
    "of the script's.";
constexpr char kHiddenPython[] =
    "The memory of Python may not be read, so its own functions are shown in place of the "
    "script's. See kernel.yama.ptrace_scope.";
constexpr char kChangedPython[] =
    "Python's frames changed while they were read, so some stacks have its own functions in place "
    "of the script's.";

// Python's own modules, and the packages that are installed for it.
bool IsLibrary(const std::string& file) {
  return file.starts_with("<frozen ") || absl::StrContains(file, "/lib/python3") ||
         absl::StrContains(file, "/lib64/python3");
}

}  // namespace

bool ScriptReader::Memory::Read(uint64_t address, void* into, size_t bytes) const {
  const iovec to{into, bytes};
  const iovec from{reinterpret_cast<void*>(address), bytes};
  return process_vm_readv(pid, &to, 1, &from, 1, 0) == static_cast<ssize_t>(bytes);
}

const Mappings::Interpreter& ScriptReader::InterpreterOf(const Mappings& mappings) {
  if (mappings.python) return *mappings.python;
  Mappings::Interpreter& found = *(mappings.python = Mappings::Interpreter());
  for (const Mappings::Mapping& mapping : mappings.all()) {
    if (!IsInterpreter(mapping.path)) continue;
    Module& module = modules_.Behind(mapping, mappings.pid());
    const uint64_t base = mapping.start - module.AddressOf(mapping.file_offset);
    const uint64_t runtime = module.VariableCalled("_PyRuntime");
    if (runtime == 0) continue;
    const Memory memory{mappings.pid()};
    // Before 3.11 only the file's name tells, as in libpython3.9.so.1.0.
    const std::string name = fs::path(mapping.path).filename();
    const size_t dot = name.find("python3.");
    uint32_t version = dot == std::string::npos ? 0 : std::atoi(name.c_str() + dot + 8) << 16;
    if (const uint64_t variable = module.VariableCalled("Py_Version"); variable != 0)
      memory.Read(base + variable, &version, sizeof version);
    found = {interpreter::Layout::Of(static_cast<int>(version >> 16 & 255)), base + runtime,
             base + module.VariableCalled("PyCode_Type")};
    if (char byte = 0; !memory.Read(found.runtime, &byte, 1)) {
      found = {.caveat = kHiddenPython};
    } else if (found.layout == nullptr ||
               !Reader(*found.layout, found.code_type, memory).Suits(found.runtime)) {
      found = {.caveat = kUnknownPython};
    }
    break;
  }
  return found;
}

// Zero for a thread that Python does not know.
uint64_t ScriptReader::StateOf(const Reader& reader, const Mappings::Interpreter& python,
                               pid_t thread) {
  constexpr int kIdInPthread = 720;  // Of glibc. Before 3.11, Python knows only the pthread.
  constexpr int kMostThreads = 1000;
  const auto& [first_interpreter, first_thread, table_of_first_thread, unused] =
      python.layout->runtime;
  const bool has_table = table_of_first_thread != 0;
  const uint64_t first =
      reader.At(python.runtime +
                (has_table ? reader.At(python.runtime + interpreter::kTableOfFirstInterpreter)
                           : first_interpreter));
  uint64_t state = reader.At(
      first + (has_table ? reader.At(python.runtime + table_of_first_thread) : first_thread));
  for (int left = kMostThreads; state != 0 && left > 0; --left) {
    if (reader.At<pid_t>(reader.At(state + python.layout->thread.pthread) + kIdInPthread) == thread)
      return state;
    state = reader.At(state + interpreter::kNextThread);
  }
  return 0;
}

// A thread that runs may leave a frame while it is read. So the frames are read twice, and only the
// outer ones on which both readings agree are believed.
ScriptStack ScriptReader::Read(const Mappings& mappings, pid_t thread) {
  const Mappings::Interpreter& python = InterpreterOf(mappings);
  if (python.layout == nullptr) return {.caveat = python.caveat};
  const Reader reader(*python.layout, python.code_type, {mappings.pid()});
  const uint64_t state = StateOf(reader, python, thread);
  if (state == 0) return {};
  const auto walk = [&] {
    constexpr int kTries = 8;
    for (int i = 0; i < kTries; ++i) {
      std::vector<RawFrame> raw(kMostScriptFrames);
      raw.resize(reader.Walk(state, raw));
      if (raw.size() % kMostScriptFrames == 0 || !reader.IsOfGenerator(raw.back())) return raw;
    }
    return std::vector<RawFrame>();
  };
  const std::vector<RawFrame> first = walk();
  const std::vector<RawFrame> second = walk();
  auto [agreed, other] =
      std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend());
  if (agreed != first.rend() && other != second.rend() && agreed->code == other->code) ++agreed;
  ScriptStack script = Name(mappings, {agreed.base(), first.end()});
  script.is_still = first == second && first == walk();
  if (script.entries.empty() && !script.is_still) script.caveat = kChangedPython;
  return script;
}

ScriptStack ScriptReader::Name(const Mappings& mappings, std::span<const RawFrame> raw,
                               const uint64_t* ids) {
  const Mappings::Interpreter& python = InterpreterOf(mappings);
  if (python.layout == nullptr) return {.caveat = python.caveat};
  if (places_.size() > kMostPlaces) places_.clear();
  const Reader reader(*python.layout, python.code_type, {mappings.pid()});
  ScriptStack script = {.is_cut = raw.size() >= kMostScriptFrames};
  const interpreter::Place* caller = nullptr;
  const interpreter::Place* named_after = nullptr;
  for (size_t i = raw.size(); i-- > 0;) {
    const interpreter::Place* place = PlaceOf(reader, mappings.pid(), raw[i]);
    if (place == nullptr || (ids != nullptr && ids[i] != reader.IdOf(raw[i])))
      return {.caveat = kChangedPython};
    if (std::strcmp(place->file, "__init__") == 0) continue;  // The interpreter's own, from 3.13.
    if (caller != nullptr && place->IsPartOf(*caller)) {
      ScriptStack::Entry& outer = script.entries.back();
      outer = EntryOf(*named_after, place->line, outer.is_called_by_c);
    } else {
      script.entries.push_back(EntryOf(*(named_after = place), place->line, raw[i].is_called_by_c));
    }
    caller = place;
  }
  return script;
}

const interpreter::Place* ScriptReader::PlaceOf(const Reader& reader, pid_t pid, RawFrame frame) {
  const std::pair key(pid, reader.IdOf(frame));
  if (const auto known = places_.find(key); known != places_.end()) return known->second.get();
  auto place = std::make_unique<interpreter::Place>();
  if (!reader.Describe(frame, *place) || reader.IdOf(frame) != key.second) return nullptr;
  return (places_[key] = std::move(place)).get();
}

ScriptStack::Entry ScriptReader::EntryOf(const interpreter::Place& place, int line,
                                         bool is_called_by_c) {
  const std::string file = ValidUtf8(place.file);
  const auto owner = IsLibrary(file) ? v1::Frame::RUNTIME : v1::Frame::PROGRAM;
  const std::string function = ValidUtf8(place.function);
  return {frames_.Intern({owner, function, file, line, file}),
          frames_.Intern({owner, function, "", 0, file}), is_called_by_c};
}

}  // namespace ranktap::agent
