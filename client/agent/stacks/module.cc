#include "client/agent/stacks/module.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "client/arch/cpu.h"
#include "core/model/hash.h"
#include "core/os/system.h"
#include "core/text/text.h"

namespace ranktap::agent {
namespace {

template <class T>
using Freed = std::unique_ptr<T, void (*)(void*)>;

// Where gdb looks for separate debug information. libdw's own search would also ask a server.
int FindDebugFile(Dwfl_Module* module, void**, const char*, Dwarf_Addr, const char* file,
                  const char* link, GElf_Word, char** found) {
  std::vector<fs::path> places;
  const unsigned char* bytes = nullptr;
  GElf_Addr unused = 0;
  if (const int size = dwfl_module_build_id(module, &bytes, &unused); size > 1) {
    const std::string id =
        absl::BytesToHexString({reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
    places.emplace_back(
        absl::StrCat("/usr/lib/debug/.build-id/", id.substr(0, 2), "/", id.substr(2), ".debug"));
  }
  if (file != nullptr && link != nullptr) {
    const fs::path folder = fs::path(file).parent_path();
    places.insert(places.end(), {folder / link, folder / ".debug" / link});
  }
  for (const fs::path& place : places) {
    if (const int descriptor = open(place.c_str(), O_RDONLY | O_CLOEXEC); descriptor >= 0) {
      *found = strdup(place.c_str());
      return descriptor;
    }
  }
  return -1;
}

constexpr Dwfl_Callbacks kCallbacks = {.find_debuginfo = FindDebugFile};

std::string Demangled(const char* name) {
  const Freed<char> text(
      absl::StartsWith(name, "_Z") ? abi::__cxa_demangle(name, nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return ValidUtf8(absl::string_view(text == nullptr ? name : text.get()).substr(0, 2000));
}

std::string NameOf(Dwarf_Die& function) {
  Dwarf_Attribute attribute;
  const char* mangled =
      dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  const char* name =
      mangled != nullptr && absl::StartsWith(mangled, "_Z") ? mangled : dwarf_diename(&function);
  return name == nullptr ? "" : Demangled(name);
}

using DieRanges = std::map<uint64_t, std::pair<uint64_t, uint64_t>>;

// Code that the linker has dropped is said to start at zero.
int AddRanges(Dwarf_Die* entry, void* ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
    if (start != 0 && start < end)
      (*static_cast<DieRanges*>(ranges))[start] = {end, dwarf_dieoffset(entry)};
  }
  return DWARF_CB_OK;
}

bool FindEntry(Dwarf* debug, const DieRanges& ranges, uint64_t address, Dwarf_Die& entry) {
  auto range = ranges.upper_bound(address);
  return range != ranges.begin() && address < (--range)->second.first &&
         dwarf_offdie(debug, range->second.second, &entry) != nullptr;
}

// Moves `scope` to its child that holds the address, if it has one.
bool Descend(Dwarf_Die& scope, Dwarf_Addr address) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    if (dwarf_haspc(&child, address) != 1) continue;
    scope = child;
    return true;
  }
  return false;
}

void SetLine(const char* file, int64_t line, v1::Source& source) {
  if (file == nullptr) return;
  source.set_file(ValidUtf8(file));
  source.set_line(static_cast<int>(line));
}

void SetLineOfCall(Dwarf_Die& unit, Dwarf_Die& inlined, v1::Source& caller) {
  Dwarf_Attribute attribute;
  Dwarf_Files* files = nullptr;
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) == 0 &&
      dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file) == 0 &&
      dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line) == 0)
    SetLine(dwarf_filesrc(files, file, nullptr, nullptr), static_cast<int64_t>(line), caller);
}

}  // namespace

void SurviveShrinkingFiles() {
  struct sigaction action {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int /*signal*/, siginfo_t* cause, void* /*context*/) {
    if (cause->si_code <= 0) return;  // It was merely sent.
    void* page = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(cause->si_addr) /
                                         arch::kPageBytes * arch::kPageBytes);
    if (mmap(page, arch::kPageBytes, PROT_READ | PROT_WRITE,
             MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
      std::_Exit(1);
  };
  sigaction(SIGBUS, &action, nullptr);
  sigaddset(&action.sa_mask, SIGBUS);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
}

Module::Module(const std::string& path, Descriptor file)
    : session_(dwfl_begin(&kCallbacks), dwfl_end) {
  if (file) module_ = dwfl_report_elf(session_.get(), "", path.c_str(), *file, 0, true);
  if (module_ != nullptr) file_ = file.Release();  // libdw has taken it.
  stamp_ = Stamp();
  dwfl_report_end(session_.get(), nullptr, nullptr);
}

std::tuple<int64_t, int64_t, int64_t> Module::Stamp() const {
  struct stat status {};
  fstat(file_, &status);
  return {status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

uint64_t Module::AddressOf(uint64_t file_offset) const {
  GElf_Addr bias = 0;
  Elf* elf = dwfl_module_getelf(module_, &bias);
  GElf_Phdr part;
  for (int i = 0; elf != nullptr && gelf_getphdr(elf, i, &part) != nullptr; ++i) {
    // A mapping starts at a page, which may be before the part itself.
    if (part.p_type == PT_LOAD && (part.p_flags & PF_X) != 0 &&
        file_offset < part.p_offset + part.p_filesz)
      return file_offset + part.p_vaddr - part.p_offset + bias;
  }
  return file_offset;
}

std::optional<Module::Symbol> Module::SymbolAt(uint64_t address) {
  if (!symbols_) {
    symbols_.emplace();
    for (int i = 0, count = dwfl_module_getsymtab(module_); i < count; ++i) {
      GElf_Sym symbol{};
      GElf_Addr start = 0;
      const char* name =
          dwfl_module_getsym_info(module_, i, &symbol, &start, nullptr, nullptr, nullptr);
      if (name != nullptr && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
        symbols_->push_back({start, symbol.st_size, name});
    }
    // Of several names for one function, the plainest comes last.
    const auto plainness = [](const char* name) {
      return std::tuple(*name != '_', ~std::strcspn(name, "@"));
    };
    std::ranges::sort(*symbols_, [&](const Symbol& a, const Symbol& b) {
      return a.start != b.start ? a.start < b.start : plainness(a.name) < plainness(b.name);
    });
  }
  // In a stripped file, the nearest symbol is often some other function's.
  const auto after = std::ranges::upper_bound(*symbols_, address, {}, &Symbol::start);
  if (after == symbols_->begin() || address - after[-1].start >= after[-1].size)
    return std::nullopt;
  return after[-1];
}

std::string Module::NameAt(uint64_t address) {
  const std::optional<Symbol> symbol = SymbolAt(address);
  return symbol ? Demangled(std::string(symbol->name, std::strcspn(symbol->name, "@")).c_str())
                : "";
}

uint64_t Module::VariableCalled(const std::string& name) {
  const auto [known, is_new] = variables_.try_emplace(name);
  for (int i = 0, count = is_new ? dwfl_module_getsymtab(module_) : 0; i < count; ++i) {
    GElf_Sym symbol{};
    GElf_Addr start = 0;
    const char* found =
        dwfl_module_getsym_info(module_, i, &symbol, &start, nullptr, nullptr, nullptr);
    if (found != nullptr && found == name && symbol.st_shndx != SHN_UNDEF) known->second = start;
  }
  return known->second;
}

std::optional<uint64_t> Module::UnitAt(uint64_t address) {
  Dwarf_Addr bias = 0;
  Dwarf* debug = dwfl_module_getdwarf(module_, &bias);
  if (debug == nullptr) return std::nullopt;
  Dwarf_Die unit;
  if (!units_) {
    units_.emplace();
    for (Dwarf_CU* each = nullptr;
         dwarf_get_units(debug, each, &each, nullptr, nullptr, &unit, nullptr) == 0;)
      AddRanges(&unit, &*units_);
  }
  if (!FindEntry(debug, *units_, address - bias, unit)) return std::nullopt;
  return dwarf_dieoffset(&unit);
}

std::optional<uint64_t> Module::KeyOfLineAt(uint64_t address) {
  const std::optional<uint64_t> place = UnitAt(address);
  if (!place) return std::nullopt;
  Dwarf_Addr bias = 0;
  Dwarf_Die unit;
  dwarf_offdie(dwfl_module_getdwarf(module_, &bias), *place, &unit);
  const auto line_of = [](Dwarf_Line* row) {
    int number = 0;
    const char* file = dwarf_linesrc(row, nullptr, nullptr);
    dwarf_lineno(row, &number);
    return std::pair(number, std::string_view(file == nullptr ? "" : file));
  };
  const auto wanted = line_of(dwarf_getsrc_die(&unit, address - bias));
  Dwarf_Lines* rows = nullptr;
  size_t count = 0;
  if (wanted.first == 0 || dwarf_getsrclines(&unit, &rows, &count) != 0) return std::nullopt;
  // A unit that the linker has optimised is called "<artificial>".
  const char* compiled = dwarf_diename(&unit);
  Dwarf_Attribute attribute;
  const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
  if (const auto file =
          (fs::path(folder == nullptr ? "" : folder) / wanted.second).lexically_normal();
      compiled != nullptr && *compiled != '<' && file.filename() != fs::path(compiled).filename())
    return Mix(Hash(file.native()), wanted.first) >> 17 | uint64_t{1} << 47;
  for (size_t i = 0; i < count; ++i) {
    Dwarf_Line* row = dwarf_onesrcline(rows, i);
    // Several lines may begin at one address, which belongs to only one of them.
    if (Dwarf_Addr start = 0; line_of(row) == wanted && dwarf_lineaddr(row, &start) == 0 &&
                              dwarf_haspc(&unit, start) == 1 &&
                              line_of(dwarf_getsrc_die(&unit, start)) == wanted)
      return start + bias;
  }
  return std::nullopt;
}

std::vector<v1::Source> Module::FunctionsAt(uint64_t address) {
  const std::optional<uint64_t> place = UnitAt(address);
  if (!place) return {};
  Dwarf_Addr bias = 0;
  Dwarf* debug = dwfl_module_getdwarf(module_, &bias);
  Dwarf_Die unit;
  dwarf_offdie(debug, *place, &unit);
  const auto [functions, is_new] = functions_.try_emplace(dwarf_dieoffset(&unit));
  if (is_new) dwarf_getfuncs(&unit, AddRanges, &functions->second, 0);

  std::vector<v1::Source> chain(1);
  if (Dwarf_Die scope; FindEntry(debug, functions->second, address - bias, scope)) {
    chain.back().set_symbol(NameOf(scope));
    while (Descend(scope, address - bias)) {
      if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
      SetLineOfCall(unit, scope, chain.back());
      chain.emplace_back().set_symbol(NameOf(scope));
    }
  }
  // Only its symbol says whose a lambda is.
  if (const std::string& name = chain.front().symbol(); name.empty() || name == "operator()")
    chain.front().set_symbol(NameAt(address));
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address - bias);
  if (int line = 0; dwarf_lineno(row, &line) == 0)
    SetLine(dwarf_linesrc(row, nullptr, nullptr), line, chain.back());
  return chain;
}

Module::CallFrame Module::CallFrameAt(uint64_t address) const {
  for (const auto table : {dwfl_module_eh_cfi, dwfl_module_dwarf_cfi}) {
    Dwarf_Addr bias = 0;
    Dwarf_CFI* entries = table(module_, &bias);
    if (Dwarf_Frame* frame = nullptr; dwarf_cfi_addrframe(entries, address - bias, &frame) == 0)
      return {frame, std::free};
  }
  return {nullptr, std::free};
}

}  // namespace ranktap::agent
