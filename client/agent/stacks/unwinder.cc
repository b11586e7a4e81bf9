#include "client/agent/stacks/unwinder.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "client/agent/stacks/fold.h"
#include "client/agent/stacks/frame_pointer.h"
#include "core/text/text_table.h"
#include "core/wire/source.h"

namespace ranktap::agent {
namespace {

constexpr size_t kMostFrames = 200;
constexpr size_t kMostSpots = 20'000;
constexpr size_t kLongestText = 240;

constexpr char kCut[] =
    "A stack is cut: its outer frames lay beyond what was copied, or could not be followed.";
constexpr char kStripped[] =
    "Some code is stripped of its symbols, so only its file is named. Build with -g for functions "
    "and lines.";
constexpr char kStrippedUnderScript[] =
    "Some compiled code is stripped of its symbols, so only its file is named.";
constexpr char kGuessed[] =
    "The callers of a blocked function were found by searching its stack, and may be wrong.";
constexpr char kGone[] =
    "A library was deleted or replaced after it was loaded, so its functions and their callers are "
    "unknown.";
constexpr char kUnmapped[] =
    "Some code is in no file, as when a library was unloaded or the code was generated, so its "
    "callers are unknown.";

bool IsSystemHeader(const v1::Source& function) {
  return function.file().starts_with("/usr/include/") ||
         absl::StrContains(function.file(), "/lib/gcc/") ||
         absl::StrContains(function.file(), "/include/c++/");
}

}  // namespace

Unwinder::Result Unwinder::Unwind(const Capture& capture, const Mappings& mappings, Detail detail,
                                  const ScriptStack& script) {
  const absl::MutexLock lock(&mutex_);
  if (spots_.size() > kMostSpots) spots_.clear();
  Stack stack;
  std::vector<uint64_t> returns;  // Beside the frames.
  const char* caveat = kCut;
  bool is_whole = false;
  bool is_guess = false;
  Registers registers = capture.registers;
  Registers before_mpi;
  // A return address may be in the next line, or even in the next function.
  for (uint64_t back = 0; registers[kProgramCounter] && stack.size() < kMostFrames;) {
    const uint64_t address = *registers[kProgramCounter] - back;
    const Spot& spot = SpotAt(address, mappings);
    const Stack& here = detail == Detail::kLines ? spot.lines : spot.functions;
    stack.insert(stack.end(), here.rbegin(), here.rend());
    returns.resize(stack.size(), spot.address + 1);
    if (spot.caveat != nullptr) caveat = spot.caveat;
    is_whole |= here.front()->function == "main" || (spot.rule && spot.rule->is_outermost());
    if (!spot.rule) break;
    if (spot.rule->needs_frame_pointer() && !registers[kFramePointer]) {
      const Mappings::Mapping& mapping = *mappings.At(address);
      const std::optional<Module::Symbol> symbol = mapping.module->SymbolAt(spot.address);
      const std::optional<FramePointer> found =
          symbol ? FindFramePointer(mapping.load_address + symbol->start, *registers[kStackPointer],
                                    capture, mappings)
                 : std::nullopt;
      if (found) registers[kFramePointer] = found->value;
      is_guess |= found && found->is_guess && here.front()->owner == v1::Frame::PROGRAM;
    }
    registers = spot.rule->CallerOf(registers, capture);
    if (here.front()->owner == v1::Frame::MPI) before_mpi = registers;
    back = spot.rule->is_signal() ? 0 : 1;
  }
  stack.resize(std::min(stack.size(), kMostFrames));
  returns.resize(stack.size());
  std::ranges::reverse(stack);
  std::ranges::reverse(returns);

  Result result = {Fold(
      stack, [&](size_t i) { return sites_.FunctionReturningTo(returns[i]); }, frames_)};
  result.before_mpi = before_mpi;
  result.unfolded = std::move(stack);
  result.has_unmapped_code = caveat == kUnmapped;
  if (!script.entries.empty()) {
    // What lies above the innermost frame of Python is known from the script.
    is_whole |= std::ranges::any_of(result.stack, Evaluates);
    result.stack = WithScript(result.stack, script, detail == Detail::kLines, frames_);
    if (!is_whole) result.caveat = caveat;
    result.is_cut = !is_whole;
  } else if (!is_whole) {
    result.stack.insert(result.stack.begin(), frames_.Intern(Frame::Remark("(cut)")));
    result.caveat = caveat;
    result.is_cut = true;
  } else if (is_guess) {
    result.caveat = kGuessed;
  } else if (std::ranges::any_of(result.stack, &std::string::empty, &Frame::function)) {
    result.caveat = mappings.has_interpreter() ? kStrippedUnderScript : kStripped;
  }
  if (script.caveat != nullptr) result.caveat = script.caveat;
  return result;
}

ScriptStack Unwinder::ReadScript(const Mappings& mappings, pid_t thread) {
  const absl::MutexLock lock(&mutex_);
  return scripts_.Read(mappings, thread);
}

ScriptStack Unwinder::NameScript(const Mappings& mappings,
                                 std::span<const interpreter::RawFrame> raw, const uint64_t* ids) {
  const absl::MutexLock lock(&mutex_);
  return scripts_.Name(mappings, raw, ids);
}

const Frame* Unwinder::Intern(Frame frame) {
  const absl::MutexLock lock(&mutex_);
  return frames_.Intern(std::move(frame));
}

bool Unwinder::HasGpuRuntime(const Mappings& mappings) {
  const auto is_runtime = [](const Mappings::Mapping& mapping) {
    return absl::StrContains(mapping.path, "/libcuda") ||
           absl::StrContains(mapping.path, "/libamdhip");
  };
  if (mappings.all().empty() || std::ranges::any_of(mappings.all(), is_runtime))
    return !mappings.all().empty();
  const absl::MutexLock lock(&mutex_);
  Module& program = modules_.Behind(mappings.all().front(), mappings.pid());
  return program &&
         std::ranges::any_of(std::array{"cudaDeviceSynchronize", "cudaStreamSynchronize",
                                        "cudaMemcpy", "hipDeviceSynchronize"},
                             [&](const char* name) { return program.VariableCalled(name) != 0; });
}

const Unwinder::Spot& Unwinder::SpotAt(uint64_t address, const Mappings& mappings) {
  const Mappings::Mapping* mapping = mappings.At(address);
  if (mapping != nullptr && mapping->module == nullptr) {
    mapping->module = &modules_.Behind(*mapping, mappings.pid());
    mapping->load_address = mapping->start - mapping->module->AddressOf(mapping->file_offset);
  }
  const std::pair<const Module*, uint64_t> key =
      mapping == nullptr ? std::pair<const Module*, uint64_t>()
                         : std::pair(mapping->module, address - mapping->load_address);
  const auto known = spots_.find(key);
  return known != spots_.end() ? known->second : spots_[key] = Describe(mapping, key.second);
}

Unwinder::Spot Unwinder::Describe(const Mappings::Mapping* mapping, uint64_t address) {
  Spot spot{.address = address};
  if (mapping == nullptr) {
    spot.lines = spot.functions = {frames_.Intern(Frame::Remark("(unknown code)"))};
    spot.caveat = kUnmapped;
    return spot;
  }
  Module& module = *mapping->module;
  spot.rule = Rule::At(module, address);
  if (!module) spot.caveat = kGone;
  // The others' lines would only be folded away, and can take long to read.
  std::vector<v1::Source> functions;
  if (OwnerOf(mapping->path) == v1::Frame::PROGRAM && !IsInterpreter(mapping->path) &&
      !IsBindings(mapping->path))
    functions = module.FunctionsAt(address);
  if (functions.empty()) functions.emplace_back().set_symbol(module.NameAt(address));
  while (functions.size() > 1 && IsSystemHeader(functions.back())) functions.pop_back();
  for (const v1::Source& function : functions) {
    Frame frame = {
        IsSystemHeader(function) ? v1::Frame::RUNTIME : OwnerOf(mapping->path, function.symbol()),
        Shorten(WithoutParameters(function.symbol()), kLongestText),
        Shorten(function.file(), kLongestText),
        function.line(),
        Shorten(ValidUtf8(mapping->path), kLongestText),
        function.symbol().empty() ? address : 0};
    spot.lines.push_back(frames_.Intern(frame));
    frame.line = 0;
    frame.offset = 0;
    frame.file.clear();  // One function may have lines in several.
    spot.functions.push_back(frames_.Intern(std::move(frame)));
  }
  return spot;
}

}  // namespace ranktap::agent
