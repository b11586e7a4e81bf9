// Caliper's json-split, as Hatchet reads it.

#include <utility>

#include "absl/strings/str_cat.h"
#include "core/os/status.h"
#include "server/export/formats.h"
#include "server/export/tree.h"

namespace ranktap::exporting {
namespace {

// A node names its parent by an earlier place in the list.
class Nodes {
 public:
  explicit Nodes(std::string root) : root_(std::move(root)) {}

  size_t PlaceOf(const Label& label) {
    std::vector<const Label*> unknown;
    for (const Label* each = &label; each != nullptr && !places_.contains(each);
         each = each->parent)
      unknown.push_back(each);
    for (; !unknown.empty(); unknown.pop_back()) {
      const Label& added = *unknown.back();
      Record node = {{"label", added.parent == nullptr ? root_ : added.name}, {"column", "path"}};
      if (added.parent != nullptr) node["parent"] = places_[added.parent];
      places_[&added] = list_.size();
      list_.push_back(std::move(node));
    }
    return places_[&label];
  }

  const Record& list() const { return list_; }

 private:
  const std::string root_;
  absl::flat_hash_map<const Label*, size_t> places_;
  Record list_ = Record::array();
};

}  // namespace

absl::Status WriteCaliper(Source& source, const std::string& /*table*/) {
  const v1::Job& job = source.job();
  std::string& text = source.text() = "{\"data\":[";
  Nodes nodes(job.name());
  const char* separator = "\n";
  RETURN_IF_ERROR(ForEachTreeRow(
      source, [&](int rank, const Label& label, const Figures& figures, uint64_t own) {
        const bool is_call = label.path.kind() == v1::KIND_FUNCTION;
        text.append(std::exchange(separator, ",\n")).append("[");
        for (const Cell& cell :
             {Cell(Seconds(figures[kTime])), Cell(Seconds(own)), Cell(figures[kCalls]),
              Cell(is_call ? figures[kSentBytes] : 0), Cell(rank), Cell(nodes.PlaceOf(label))}) {
          cell.AppendJson(text);
          text += ',';
        }
        text.back() = ']';
      }));
  Record rest = {{"columns",
                  {"inclusive#sum#time.duration", "sum#time.duration", "count", "sum#sent.bytes",
                   "mpi.rank", "path"}}};
  for (const Record& column : Record(rest["columns"]))
    rest["column_metadata"].push_back({{"is_value", column != "path"}});
  rest["nodes"] = nodes.list();
  rest["mpi.world.size"] = absl::StrCat(job.ranks());
  rest["ranktap.job"] = job.id();
  rest["ranktap.command"] = job.command();
  absl::StrAppend(&text, "],\n", rest.dump().substr(1), "\n");
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
