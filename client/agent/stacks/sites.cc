#include "client/agent/stacks/sites.h"

#include <fcntl.h>

#include "absl/strings/str_cat.h"
#include "core/text/text.h"
#include "core/wire/source.h"

namespace ranktap::agent {
namespace {

void Resolve(Module& module, v1::Source& source) {
  const uint64_t call = source.offset() - 1;  // The return address may be on the next line.
  const std::vector<v1::Source> functions = module.FunctionsAt(call);
  if (!functions.empty() && !functions.back().file().empty()) {
    source.MergeFrom(functions.back());
  } else if (const std::optional<Module::Symbol> symbol = module.SymbolAt(call)) {
    source.set_symbol(module.NameAt(call));
    source.set_symbol_offset(source.offset() - symbol->start);
  }
}

}  // namespace

void Sites::Meet(v1::Path& path, const std::string& module) {
  if (path.kind() == v1::KIND_FUNCTION && path.parent() == 0)
    names_[path.id()] = ValidUtf8(path.name());
  if (!path.has_source()) return;
  if (modules_.contains(module) && !modules_.at(module).IsCurrent()) modules_.erase(module);
  if (!modules_.contains(module))
    modules_.try_emplace(module, module, Descriptor(open(module.c_str(), O_RDONLY | O_CLOEXEC)));
  Resolve(modules_.at(module), *path.mutable_source());

  const std::string function = NameOf(path.parent());
  if (path.kind() != v1::KIND_SITE || function.empty()) return;
  names_[path.id()] = absl::StrCat(function, " at ", ValidUtf8(PlaceOf(path.source(), module)));
  const absl::MutexLock lock(&mutex_);
  // A pointer or a tail call can lead from one place to several functions.
  if (std::string& known = functions_.try_emplace(path.source().offset(), function).first->second;
      known != function)
    known.clear();
}

std::string Sites::NameOf(uint64_t site) const {
  return names_.contains(site) ? names_.at(site) : "";
}

std::string Sites::FunctionReturningTo(uint64_t offset) const {
  const absl::MutexLock lock(&mutex_);
  return functions_.contains(offset) ? functions_.at(offset) : "";
}

}  // namespace ranktap::agent
