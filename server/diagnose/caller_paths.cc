#include "server/diagnose/caller_paths.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/wire/codec.h"
#include "core/wire/source.h"

namespace ranktap::diagnose {
namespace {

// A site has the name by which its library was loaded, and a frame that of the file, which may have
// more of the version.
std::string StemOf(const std::string& module) {
  const std::string name = module.substr(module.rfind('/') + 1);
  return name.substr(0, name.find(".so"));
}

}  // namespace

CallerPaths CallerPaths::Of(store::Tables& tables, const v1::Job& job) {
  constexpr int kMostNodesRead = 8;
  CallerPaths paths;
  for (const v1::Stacks& stacks :
       tables.ListStacks(job.id(), kWholeRunCallers, INT64_MIN, kMostNodesRead))
    paths.Add(stacks);
  return paths;
}

std::string CallerPaths::Follow(const v1::Stacks& stacks, const v1::Stacks::Stack& stack,
                                Path& path) {
  for (uint32_t place : stack.frames()) {
    const v1::Frame& frame = stacks.frames(static_cast<int>(place));
    if (frame.owner() == v1::Frame::MPI)
      return path.empty() || stack.is_other_thread() ? "" : frame.function();
    // Without its outer frames, it would seem to be a use of its own.
    if (frame.owner() == v1::Frame::REMARK) break;
    path.push_back({PlaceOf(frame), frame.function(), frame.line() != 0});
  }
  return "";
}

void CallerPaths::Add(const v1::Stacks& stacks) {
  for (const v1::Stacks::Stack& stack : stacks.stacks()) {
    Path path;
    const std::string function = Follow(stacks, stack, path);
    if (function.empty()) continue;
    if (path.back().function.empty()) {
      const v1::Frame& site =
          stacks.frames(static_cast<int>(stack.frames(static_cast<int>(path.size()) - 1)));
      const auto named = std::find_if(path.rbegin(), path.rend(),
                                      [](const Step& step) { return !step.function.empty(); });
      names_above_[{StemOf(site.module()), site.offset()}].insert(
          named == path.rend() ? "" : named->function);
    }
    Use& use = sites_[{path.back().place, function}][path];
    use.is_stood_in |= stacks.inspection().kind() != v1::Inspection::CALLERS;
    for (int i = 0; i < stack.ranks_size(); ++i) {
      use.time_ns[stack.ranks(i)] += stack.time_ns(i);
      use.all_ns += stack.time_ns(i);
    }
  }
}

// It is the outermost caller that none of the site's other main uses has.
std::string CallerPaths::CallerOf(const Path& path, const Site& site) {
  uint64_t site_ns = 0;
  for (const auto& [other, use] : site) site_ns += use.all_ns;
  const auto own = path.end() - 1;
  auto fork = own;
  for (const auto& [other, use] : site) {
    if (other == path || (!use.is_stood_in && 20 * use.all_ns < site_ns)) continue;
    const auto parting = std::ranges::mismatch(path, other).in1;
    if (parting < own) fork = fork == own ? parting : std::max(fork, parting);
  }
  const auto has_name = [](const Step& step) { return !step.function.empty(); };
  auto caller = std::find_if(fork, own, has_name);
  // A library's site says little, so the nearest caller that says more goes before it.
  for (auto step = own; caller == own && !own->has_line && step != path.begin();) {
    if ((--step)->has_line) caller = step;
  }
  for (auto step = own; caller == own && !has_name(*own) && step != path.begin();) {
    if (has_name(*--step)) caller = step;
  }
  if (caller == own) return "";
  const auto called = std::find_if(caller + 1, own, has_name);
  return absl::StrCat(caller->place, called == own ? "" : " > " + called->function, ", through ",
                      own->place);
}

void CallerPaths::NameCallers(v1::Heartbeat& heartbeat) const {
  for (const v1::Stacks::Stack& stack : heartbeat.stacks().stacks()) {
    Path path;
    const std::string function = Follow(heartbeat.stacks(), stack, path);
    const auto site = function.empty() ? sites_.end() : sites_.find({path.back().place, function});
    const std::string caller = site == sites_.end() ? "" : CallerOf(path, site->second);
    for (v1::Standing& standing : *heartbeat.mutable_standings()) {
      if (!caller.empty() && standing.place().function() == function &&
          std::ranges::binary_search(stack.ranks(), standing.rank()))
        standing.mutable_place()->set_caller(caller);
    }
  }
}

std::string CallerPaths::WhereLonger(const std::string& function, int rank, int other) const {
  std::string caller;
  uint64_t most_ns = 0;
  for (const auto& [key, site] : sites_) {
    for (const auto& [path, use] : site) {
      if (key.second != function || !use.time_ns.contains(rank)) continue;
      const uint64_t others_ns = use.time_ns.contains(other) ? use.time_ns.at(other) : 0;
      if (use.time_ns.at(rank) <= others_ns + most_ns) continue;
      most_ns = use.time_ns.at(rank) - others_ns;
      caller = CallerOf(path, site);
    }
  }
  return caller;
}

std::string CallerPaths::NameAbove(const std::string& module, uint64_t offset) const {
  // A frame's offset is within the call, and a site's just after it.
  const auto names = names_above_.find({StemOf(module), offset - 1});
  return names != names_above_.end() && names->second.size() == 1 ? *names->second.begin() : "";
}

}  // namespace ranktap::diagnose
