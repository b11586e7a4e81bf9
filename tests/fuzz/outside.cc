#include "tests/fuzz/outside.h"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "client/agent/sources/node_watch.h"
#include "client/agent/stacks/code.h"
#include "client/interpreter/frames.h"

namespace ranktap::fuzz {
namespace {

// A stand-in for "/", whose files are all one.
class Root {
 public:
  Root() {
    fs::remove_all(path_);
    const std::string cgroup = absl::StrCat("proc/", getpid(), "/cgroup");
    for (const char* name : {"schedstat", "io", "stat", "syscall", cgroup.c_str(), "proc/stat",
                             "proc/vmstat", "proc/pressure/memory", "sys/fs/cgroup/cpu.max",
                             "sys/fs/cgroup/cpu.stat", "sys/fs/cgroup/memory.pressure"}) {
      fs::create_directories((path_ / name).parent_path());
      fs::create_symlink(absl::StrCat("/proc/self/fd/", *file_), path_ / name);
    }
  }
  ~Root() { fs::remove_all(path_); }

  const fs::path& Holding(const std::string& text) const {
    if (ftruncate(*file_, 0) != 0 || pwrite(*file_, text.data(), text.size(), 0) < 0) std::abort();
    return path_;
  }

 private:
  const fs::path path_ = fs::temp_directory_path() / absl::StrCat("ranktap-fuzz-", getpid());
  const Descriptor file_{memfd_create("input", 0)};
};

// Addresses wrap around, so that nearly every pointer leads somewhere.
struct Memory {
  bool Read(uint64_t address, void* into, size_t size) const {
    const size_t at = address % bytes.size();
    if (size > bytes.size() - at) return false;
    std::memcpy(into, bytes.data() + at, size);
    return true;
  }

  std::string_view bytes;
};

}  // namespace

void Proc(const std::string& input) {
  static const Root root;
  const agent::ThreadFiles thread(root.Holding(input));
  thread.ReadTimes();
  thread.ReadIo();
  thread.ReadStat();
  thread.ReadCall();

  const agent::Mappings mappings = agent::Mappings::In(input, 0);
  mappings.MpiLibrary();
  for (const agent::Mappings::Mapping& mapping : mappings.all()) mappings.At(mapping.start);

  // A cgroup's name may not lead out of the stand-in.
  if (input.find("..") != std::string::npos) return;
  agent::NodeWatch node(root.Holding(input));
  node.Add(getpid());
  node.Read(absl::UnixEpoch());
  root.Holding(input.substr(input.size() / 2));
  node.Read(absl::UnixEpoch() + absl::Seconds(1));
}

std::vector<std::string> ProcSeeds() {
  std::vector<std::string> seeds = {"0::/a/b\n4:cpu,cpuacct:/c\n", "50000 100000\n",
                                    "nr_periods 4\nthrottled_usec 12\nsome avg10=0.00 total=7\n"};
  for (const char* name : {"self/schedstat", "self/io", "self/stat", "self/syscall", "stat"})
    seeds.push_back(ReadFile(fs::path("/proc") / name).value_or("").substr(0, 2000));
  seeds.emplace_back("400000-401000 r-xp 00001000 08:01 12   /lib/libmpi.so.40 (deleted)\n");
  return seeds;
}

// The first byte chooses the version.
void Python(const std::string& input) {
  if (input.empty()) return;
  const interpreter::Layout& layout = *interpreter::Layout::Of(9 + (input[0] & 127) % 6);
  const interpreter::Frames<Memory> walker(layout, 0, {input});
  std::array<interpreter::RawFrame, 4> frames;
  interpreter::Place caller;
  for (const interpreter::RawFrame& frame : std::span(frames).first(walker.Walk(8, frames))) {
    // Whatever a frame points to passes for a code object.
    const interpreter::Frames<Memory> reader(
        layout, walker.At(frame.code + interpreter::kTypeOfObject), {input});
    reader.IdOf(frame);
    reader.IsOfGenerator(frame);
    interpreter::Place place;
    if (!reader.Describe(frame, place)) continue;
    if (place.line < 0 && frame.offset >= 0) std::abort();
    if (std::strlen(place.file) >= sizeof place.file ||
        std::strlen(place.function) >= sizeof place.function)
      std::abort();
    place.IsPartOf(std::exchange(caller, place));
  }
}

// Every word is a small number that also marks a compact text.
std::vector<std::string> PythonSeeds() {
  std::vector<std::string> seeds;
  for (char version = 0; version < 6; ++version) {
    for (const char word : {'\x64', '\x24', '\x28', '\x30'}) {
      std::string& memory = seeds.emplace_back(2048, '\0');
      for (size_t at = 0; at < memory.size(); at += 4) memory[at] = word;
      memory[0] = version;
    }
  }
  return seeds;
}

}  // namespace ranktap::fuzz
