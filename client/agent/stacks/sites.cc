#include "client/agent/stacks/sites.h"

#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "client/agent/stacks/code.h"
#include "core/os/system.h"
#include "core/text/text.h"
#include "core/wire/source.h"

namespace ranktap::agent {
namespace {

v1::Source SourceOf(Module& module, uint64_t offset) {
  const uint64_t call = offset - 1;  // The return address may be on the next line.
  const std::vector<v1::Source> functions = module.FunctionsAt(call);
  if (!functions.empty() && !functions.back().file().empty()) return functions.back();
  v1::Source source;
  if (const std::optional<Module::Symbol> symbol = module.SymbolAt(call)) {
    source.set_symbol(module.NameAt(call));
    source.set_symbol_offset(offset - symbol->start);
  }
  return source;
}

// Nothing if another file has taken its path since.
Descriptor OpenAsMapped(pid_t pid, const std::string& path) {
  const absl::StatusOr<Mappings> mappings = Mappings::Of(pid);
  std::error_code error;
  const std::string real = fs::weakly_canonical(path, error);
  for (const Mappings::Mapping& mapping :
       mappings.ok() ? mappings->all() : std::span<const Mappings::Mapping>()) {
    if (mapping.path == real) return mapping.Open(pid);
  }
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

}  // namespace

uint64_t Sites::Merge(pid_t pid, std::string_view function, std::string_view module,
                      uint64_t offset) {
  auto known = files_.find(module);
  if (known == files_.end() || !known->second.merged.contains(offset)) {
    const std::string path(module);
    if (known == files_.end())
      known = files_.emplace(path, File{{path, OpenAsMapped(pid, path)}}).first;
    File& file = known->second;
    // One that was written in place, or caught half written.
    if (!file.module.IsCurrent()) file.module = Module(path, OpenAsMapped(pid, path));
    const uint64_t merged = file.module.KeyOfLineAt(offset - 1).value_or(offset - 1) + 1;
    file.merged[offset] = merged;
    file.sources.try_emplace(merged, SourceOf(file.module, offset));
  }
  if (!function.empty()) {
    const absl::MutexLock lock(&mutex_);
    // A pointer or a tail call can lead from one place to several functions.
    if (std::string& name = functions_.try_emplace(offset, function).first->second;
        name != function)
      name.clear();
  }
  return known->second.merged.at(offset);
}

void Sites::Meet(v1::Path& path, const std::string& module) {
  if (path.kind() == v1::KIND_FUNCTION && path.parent() == 0)
    names_[path.id()] = ValidUtf8(path.name());
  if (!path.has_source()) return;
  v1::Source& source = *path.mutable_source();
  if (const size_t null = module.find('\0'); null != std::string::npos) {
    source.set_file(ValidUtf8(module.substr(0, null)));
    source.set_symbol(ValidUtf8(module.substr(null + 1)));
    source.set_line(static_cast<int>(source.offset()));
  } else if (const auto file = files_.find(module); file != files_.end()) {
    source.MergeFrom(file->second.sources[source.offset()]);
  }
  // A communicator's path has its label for a name, so only this can tell its module.
  if (path.kind() == v1::KIND_COMMUNICATOR && source.symbol().empty() && source.file().empty()) {
    source.set_symbol(ValidUtf8(fs::path(module).filename().string()));
    source.set_symbol_offset(source.offset());
  }
  const std::string function = NameOf(path.parent());
  if (path.kind() == v1::KIND_SITE && !function.empty())
    names_[path.id()] = absl::StrCat(function, " at ", ValidUtf8(PlaceOf(source, module)));
}

std::string Sites::NameOf(uint64_t site) const {
  return names_.contains(site) ? names_.at(site) : "";
}

std::string Sites::FunctionReturningTo(uint64_t offset) const {
  const absl::MutexLock lock(&mutex_);
  return functions_.contains(offset) ? functions_.at(offset) : "";
}

}  // namespace ranktap::agent
