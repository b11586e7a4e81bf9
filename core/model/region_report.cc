#include "core/model/region_report.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/text/text.h"
#include "core/text/text_table.h"

namespace ranktap {
namespace {

struct Line {
  std::string name;
  Spreads figures;
  bool is_fold = false;  // Of several rows, so that only totals mean anything.
};

class Outline {
 public:
  Outline(const RegionTree& tree, const RegionView& view) : tree_(tree), view_(view) {
    const PathKind kind = view.is_flat ? PathKind::kName : PathKind::kRegion;
    for (const Summary::Row& row : tree.rows.rows()) {
      const auto path = tree.paths.find(row.key.path);
      if (path != tree.paths.end() && path->second.kind == kind)
        children_[path->second.parent].push_back({&path->second, &row});
    }
    AddChildren(tree.root, 1);
    const Spreads* root = tree.rows.Find({tree.root});
    if (root != nullptr && !lines_.empty() && !view.is_flat)
      lines_.insert(lines_.begin(), {"(all)", *root});
  }

  const std::vector<Line>& lines() const { return lines_; }

 private:
  struct Child {
    const Path* path;
    const Summary::Row* row;
  };

  void AddChildren(uint64_t parent, int depth) {
    std::vector<Child>& children = children_[parent];
    std::ranges::sort(children, {}, [&](const Child& child) {
      const double weight = view_.order ? view_.order->Of(child.row->cells, tree_.ranks) : 0;
      return std::pair<double, std::string_view>(std::isnan(weight) ? 0 : -weight,
                                                 child.path->name);
    });
    const std::string indent(view_.is_flat ? 0 : 2 * std::min(depth, 8), ' ');
    Spreads folded;
    size_t shown = 0;
    for (const auto& [path, row] : children) {
      if (shown == view_.top ||
          static_cast<double>(row->cells[kTime].total) < view_.threshold_ns * tree_.ranks) {
        folded.Merge(row->cells);
        continue;
      }
      ++shown;
      const bool is_open = row->cells[kCalls].total > row->cells[kEndedCalls].total;
      lines_.push_back({indent + path->name + (is_open ? " (open)" : ""), row->cells});
      if (depth < view_.depth) AddChildren(row->key.path, depth + 1);
    }
    if (shown < children.size())
      lines_.push_back(
          {indent + "(" + FormatCount(children.size() - shown) + " more)", folded, true});
  }

  const RegionTree& tree_;
  const RegionView& view_;
  std::map<uint64_t, std::vector<Child>> children_;  // By parent.
  std::vector<Line> lines_;
};

// Those of `list` that some line has a figure in.
std::vector<Column> ColumnsInUse(std::string_view list, const std::vector<Line>& lines) {
  RegionView view;
  view.SetColumns(list);
  std::erase_if(view.columns, [&](const Column& column) {
    return std::ranges::all_of(lines,
                               [&](const Line& line) { return column.Of(line.figures, 1) == 0; });
  });
  return view.columns;
}

std::vector<Column> UsualColumns(const std::vector<Line>& lines, int ranks) {
  const bool is_everywhere = std::ranges::all_of(lines, [ranks](const Line& line) {
    return line.is_fold || line.figures.ranks >= static_cast<uint64_t>(ranks);
  });
  std::string list = is_everywhere ? "calls,time," : "calls,ranks,time,";
  list += ranks > 1 ? "time.min,time.max," : "mean_call,call_deviation,";
  return ColumnsInUse(list + "own_time,own_mpi_time,own_sent_bytes", lines);
}

std::string Tabulate(const std::vector<Line>& lines, const std::vector<Column>& columns,
                     int ranks) {
  std::vector<std::string> headings = {"region"};
  for (const Column& column : columns) headings.push_back(">" + column.Heading());
  TextTable table(std::move(headings));
  for (const Line& line : lines) {
    std::vector<std::string> cells = {line.name};
    for (const Column& column : columns) {
      const bool is_moot = line.is_fold && (column.is_extreme() || column.figure->name == "ranks");
      cells.push_back(is_moot ? "" : column.Show(line.figures, ranks));
    }
    table.Add(std::move(cells));
  }
  return table.Render();
}

std::string IsNoColumn(std::string_view text) {
  std::string names;
  for (const Figure& figure : AllFigures())
    names.append(names.empty() ? "" : ", ").append(figure.name);
  return "\"" + Printable(text) + "\" is not a column such as time or time.max; the figures are " +
         names;
}

}  // namespace

std::optional<std::string> RegionView::SetColumns(std::string_view list) {
  columns.clear();
  for (std::string_view name : Split(list, ", \t\n")) {
    const std::optional<Column> column = Column::Parse(name);
    if (!column) return IsNoColumn(name);
    columns.push_back(*column);
  }
  return std::nullopt;
}

std::optional<std::string> RegionView::SetOrder(std::string_view column_or_name) {
  order = Column::Parse(column_or_name);
  if (order || column_or_name == "name") return std::nullopt;
  return IsNoColumn(column_or_name);
}

std::string RenderRegions(const RegionTree& tree, const std::string& title,
                          const RegionView& view) {
  const Outline outline(tree, view);
  const std::vector<Line>& lines = outline.lines();
  if (lines.empty()) return "";
  std::string text = Wrap(
      "",
      title + ": times are per rank, with threads summed; \"own\" leaves out the regions inside");
  if (!view.columns.empty()) return text + Tabulate(lines, view.columns, tree.ranks);
  text += Tabulate(lines, UsualColumns(lines, tree.ranks), tree.ranks);
  const std::vector<Column> gauges = ColumnsInUse(
      "cpu_time,resident_change,virtual_change,peak_change,gflops,bandwidth,intensity,gauge",
      lines);
  if (gauges.empty()) return text;
  return text + "\nGAUGES: CPU time and rates are per rank; changes of memory are totals\n" +
         Tabulate(lines, gauges, tree.ranks);
}

}  // namespace ranktap
