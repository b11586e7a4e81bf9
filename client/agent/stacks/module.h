// A program or a library, as its ELF file describes it: symbols, source lines and how to find a
// caller. The Unwinder and Sites use it to put names to addresses.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "core/os/descriptor.h"
#include "ranktap/v1/model.pb.h"

struct Dwarf_Frame_s;
struct Dwfl;
struct Dwfl_Module;

namespace ranktap::agent {

// Reading a mapped file that has since been cut short raises SIGBUS. From this call on, in threads
// that start later too, it gives zeros instead.
void SurviveShrinkingFiles();

// The file stays open, so that one that is rebuilt while it runs keeps its lines. Only local files
// are read, never the network. Addresses are the file's own. For one thread at a time.
class Module {
 public:
  // `path` is where it was loaded from, beside which its debug information may lie.
  Module(const std::string& path, Descriptor file);

  // False unless the file is ELF. Then nothing is known of any address.
  explicit operator bool() const { return module_ != nullptr; }

  // False if the file has been written in place since it was opened, or could not be read, as when
  // it is caught half written.
  bool IsCurrent() const { return module_ != nullptr && Stamp() == stamp_; }

  // The address of the code at this offset in the file.
  uint64_t AddressOf(uint64_t file_offset) const;

  struct Symbol {
    uint64_t start;
    uint64_t size;
    const char* name;
  };
  std::optional<Symbol> SymbolAt(uint64_t address);
  // Demangled, or empty.
  std::string NameAt(uint64_t address);

  // Zero if it has none of that name.
  uint64_t VariableCalled(const std::string& name);

  // A number that all copies of this address's line share. It is the line's lowest address. But a
  // header's line may be in any source file's code, so that has a hash, which is above all
  // addresses.
  std::optional<uint64_t> KeyOfLineAt(uint64_t address);

  // The function that holds the address, and then each that is inlined there, the innermost last.
  // Each has the line that calls the next. Empty without debug information.
  std::vector<v1::Source> FunctionsAt(uint64_t address);

  // How to find the caller from there. Null if the file does not say.
  using CallFrame = std::unique_ptr<Dwarf_Frame_s, void (*)(void*)>;
  CallFrame CallFrameAt(uint64_t address) const;

 private:
  // The end of a range and the offset of its entry in the debug information, by its start.
  using Ranges = std::map<uint64_t, std::pair<uint64_t, uint64_t>>;

  std::tuple<int64_t, int64_t, int64_t> Stamp() const;
  // The offset of its entry in the debug information, or nothing.
  std::optional<uint64_t> UnitAt(uint64_t address);

  std::shared_ptr<Dwfl> session_;
  Dwfl_Module* module_ = nullptr;
  int file_ = -1;  // The session's.
  std::tuple<int64_t, int64_t, int64_t> stamp_;
  // libdw would search all symbols and functions for each address, and cannot find Clang's units.
  std::optional<std::vector<Symbol>> symbols_;  // In order.
  std::map<std::string, uint64_t> variables_;
  std::optional<Ranges> units_;
  std::map<uint64_t, Ranges> functions_;  // By the offset of their unit.
};

}  // namespace ranktap::agent
