#include "server/diagnose/uses.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "core/wire/source.h"

namespace ranktap::diagnose {
namespace {

// A path that keeps this much of the time is not worth parting from the rest.
constexpr double kNearlyAll = 0.95;
// A use with more of the function's time than this is parted again.
constexpr double kTooMuch = 0.8;
// What a caller calls is named too, if there is room.
constexpr size_t kLongestPair = 48;

// "fvMatrix<Vector>::solve" for "Foam::fvMatrix<Foam::Vector>::solve", if that is too long.
std::string Brief(v1::Frame frame) {
  const std::string& name = frame.function();
  const size_t colons = name.find("::");
  const size_t start = name.rfind(' ', colons) + 1;  // A template's name follows its result's type.
  if (PlaceOf(frame).size() > kLongestPair - 4 && colons < name.find('<'))
    frame.set_function(
        absl::StrReplaceAll(name.substr(start), {{name.substr(start, colons + 2 - start), ""}}));
  return PlaceOf(frame);
}

class UseSearch {
 public:
  UseSearch(size_t root, const PathTree& tree) : tree_(tree), whole_ns_(Time(root)) {
    Part(root, {});
    for (size_t use = 0; use < uses.size(); ++use) uses[use].caller = CallerOf(use);
  }

  std::vector<Use> uses;

 private:
  double Time(size_t node) const { return static_cast<double>(tree_.time_ns(node)); }

  bool HasName(size_t node) const {
    return !tree_.frame(node).function().empty() && tree_.frame(node).owner() != v1::Frame::REMARK;
  }

  // Whether the paths through the node part anywhere. The last frame of each is the function.
  bool Forks(size_t node) const {
    for (std::vector<size_t> next; !(next = tree_.children(node)).empty(); node = next[0]) {
      if (Time(next[0]) < kNearlyAll * Time(node)) return true;
    }
    return false;
  }

  // `above` ends with the node, unless that is the root.
  void Part(size_t node, const std::vector<size_t>& above) {
    for (size_t child : tree_.children(node)) {
      std::vector<size_t> path = above;
      path.push_back(child);
      const bool is_most = Time(child) > kTooMuch * whole_ns_;
      is_most&& Forks(child) ? Part(child, path) : Add(path);
    }
  }

  void Add(std::vector<size_t> path) {
    const size_t node = path.back();
    const size_t lead = path.size() - 1;
    for (std::vector<size_t> next; !(next = tree_.children(path.back())).empty();)
      path.push_back(next[0]);
    path.pop_back();
    // Beside slight other uses, the site's own line says most. A library's function does not.
    const bool has_line = !path.empty() && tree_.frame(path.back()).line() != 0;
    const bool is_only = Time(node) >= (has_line ? kNearlyAll : 1) * whole_ns_;
    std::vector<const v1::Frame*>& names = names_.emplace_back();
    for (size_t i = lead; i < path.size() && !is_only; ++i) {
      if (HasName(path[i])) names.push_back(&tree_.frame(path[i]));
    }
    if (names.empty() && !is_only && lead < path.size()) names.push_back(&tree_.frame(path[lead]));
    if (names.empty() && !path.empty()) {
      const auto nearest =
          std::find_if(path.rbegin(), path.rend(), [&](size_t each) { return HasName(each); });
      names.push_back(&tree_.frame(nearest == path.rend() ? path.back() : *nearest));
    }
    uses.push_back({node, std::move(path)});
  }

  // Where the caller at the fork has no name, the next that has one may be another use's too.
  std::string CallerOf(size_t use) const {
    const std::vector<const v1::Frame*>& names = names_[use];
    auto telling = names.begin();
    for (size_t other = 0; other < uses.size(); ++other) {
      const double rest_ns = whole_ns_ - Time(uses[use].node);
      if (Time(uses[other].node) < (1 - kNearlyAll) * std::min(whole_ns_, 2 * rest_ns)) continue;
      const auto differing =
          std::mismatch(names.begin(), names.end(), names_[other].begin(), names_[other].end())
              .first;
      if (differing != names.end()) telling = std::max(telling, differing);
    }
    if (telling == names.end()) return "";
    const std::string caller = Brief(**telling);
    const std::string both =
        telling + 1 == names.end() ? caller : caller + " > " + telling[1]->function();
    return both.size() <= kLongestPair ? both : caller;
  }

  const PathTree& tree_;
  const double whole_ns_;
  // For each use, the frames of its path that have names, from the fork on; or else the best there
  // is.
  std::vector<std::vector<const v1::Frame*>> names_;
};

}  // namespace

std::vector<Use> UsesUnder(size_t root, const PathTree& tree) {
  std::vector<Use> uses = UseSearch(root, tree).uses;
  std::ranges::stable_sort(uses, std::greater(),
                           [&](const Use& use) { return tree.time_ns(use.node); });
  return uses;
}

}  // namespace ranktap::diagnose
