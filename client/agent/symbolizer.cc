#include "client/agent/symbolizer.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <cstdlib>
#include <cstring>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/system.h"
#include "core/text.h"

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

// The innermost function, even an inlined one, since that is the one that holds the line.
std::string FunctionInDebugInfo(Dwfl_Module* module, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  Dwarf_Die* scopes = nullptr;
  const int count = unit == nullptr ? 0 : dwarf_getscopes(unit, address - bias, &scopes);
  const Freed<Dwarf_Die> owner(scopes, std::free);
  for (int i = 0; i < count; ++i) {
    if (dwarf_tag(&scopes[i]) != DW_TAG_subprogram &&
        dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
      continue;
    Dwarf_Attribute attribute;
    const char* mangled =
        dwarf_formstring(dwarf_attr_integrate(&scopes[i], DW_AT_linkage_name, &attribute));
    const char* name =
        mangled != nullptr && absl::StartsWith(mangled, "_Z") ? mangled : dwarf_diename(&scopes[i]);
    return name == nullptr ? "" : Demangled(name);
  }
  return "";
}

}  // namespace

void Symbolizer::Resolve(const std::string& path, v1::Source& source) {
  const auto [entry, is_new] = modules_.try_emplace(path);
  if (is_new) {
    Dwfl* session = dwfl_begin(&kCallbacks);
    entry->second = {{session, dwfl_end}, dwfl_report_elf(session, "", path.c_str(), -1, 0, true)};
    dwfl_report_end(session, nullptr, nullptr);
  }
  Dwfl_Module* module = entry->second.module;
  if (module == nullptr) return;
  const Dwarf_Addr call = source.offset() - 1;  // The return address may be on the next line.

  // In a stripped file, the nearest symbol is often some other function's.
  GElf_Off offset = 0;
  GElf_Sym symbol{};
  const char* name =
      dwfl_module_addrinfo(module, call, &offset, &symbol, nullptr, nullptr, nullptr);
  if (name != nullptr && offset < symbol.st_size) {
    source.set_symbol(Demangled(name));
    source.set_symbol_offset(offset + 1);
  }
  int line = 0;
  if (const char* file = dwfl_lineinfo(dwfl_module_getsrc(module, call), nullptr, &line, nullptr,
                                       nullptr, nullptr)) {
    source.set_file(ValidUtf8(file));
    source.set_line(line);
    source.clear_symbol_offset();
    if (std::string function = FunctionInDebugInfo(module, call); !function.empty())
      source.set_symbol(std::move(function));
  }
}

}  // namespace ranktap::agent
