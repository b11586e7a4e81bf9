#include "client/agent/row_changes.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace ranktap::agent {
namespace {

using segment::PackedNumbers;

void Put(const Figures& figures, PackedNumbers::Writer& writer) {
  writer.Put(figures.cells().size());
  for (const auto& [metric, word] : figures.cells()) {
    writer.Put(metric);
    writer.Put(word);
  }
}

void Take(PackedNumbers::Cursor& cursor, Figures& figures) {
  figures.Clear();
  for (uint64_t left = cursor.Take(); left > 0; --left) {
    const auto metric = static_cast<Metric>(cursor.Take());
    figures.Set(metric, cursor.Take());
  }
}

constexpr uint64_t kLeastCalls = 3;

using CountedSites = std::vector<std::pair<uint64_t, uint32_t>>;  // Calls, and half an id.

// Sites of the start-up are left out as soon as there are any that repeat.
std::vector<uint32_t> MostCalled(CountedSites sites) {
  constexpr size_t kMostSites = 16;
  std::ranges::sort(sites, std::greater());
  std::vector<uint32_t> most;
  for (const auto& [calls, site] : sites) {
    if (most.size() < kMostSites && (calls >= kLeastCalls || sites[0].first < kLeastCalls))
      most.push_back(site);
  }
  std::ranges::sort(most);
  most.erase(std::unique(most.begin(), most.end()), most.end());
  return most;
}

}  // namespace

void RowChanges::AddTo(Window& window, int32_t rank, uint64_t time, const segment::Reader& reader,
                       const HistoryNames& names) {
  const std::span<const Figures> rows = reader.SumRows(segment::Detail::kTotals);
  AddSites(window.sites, time, rows, reader);
  AddRows(window.rows, rank, rows, reader, names);
}

void RowChanges::AddRows(Summary& into, int32_t rank, std::span<const Figures> rows,
                         const segment::Reader& reader, const HistoryNames& names) {
  PackedNumbers::Cursor earlier(headline_rows_);
  PackedNumbers::Writer latest;
  Profile folded;  // Several rows may fold into one, in which the rank must count once.
  Figures before;
  Figures change;
  for (size_t number = 0; number < rows.size(); ++number) {
    const auto& [key, facts] = reader.RowAt(number);
    if (!facts.is_headline) continue;
    Put(rows[number], latest);
    Take(earlier, before);
    if (rows[number] == before) continue;
    change = rows[number];
    change.Subtract(before);
    if (!names.is_full()) {
      into[key].Add(rank, change);
      continue;
    }
    const uint64_t row = names.RowOf(key.path);
    has_folded_ |= row != key.path;
    if (row != 0) folded[{row}].Merge(change);
  }
  for (const auto& [key, figures] : folded.rows()) into[key].Add(rank, figures);
  headline_rows_ = latest.Finish();
}

// The main loop is among the sites that are called again and again, and around which most time
// passes. They are sent even when they were not called, so that time adds up over coarser steps.
void RowChanges::AddSites(Profile& into, uint64_t time, std::span<const Figures> rows,
                          const segment::Reader& reader) {
  constexpr size_t kMostSites = 32;
  struct Offer {
    uint64_t busy_time;
    Key key;
    std::array<uint64_t, 3> change;
  };
  std::vector<Offer> offers;
  CountedSites counted;
  for (size_t number = 0; number < rows.size(); ++number) {
    const auto& [key, facts] = reader.RowAt(number);
    if (!facts.is_site) continue;
    const Figures& figures = rows[number];
    const std::array now = {figures[kCalls], figures[kTime], figures[kLeadTime]};
    const auto before = std::exchange(sites_[number], now);
    // On one line, mpi4py's allreduce() sends from some ranks and receives on others.
    counted.emplace_back(figures[kCalls], facts.script_line != 0 ? facts.script_line
                                                                 : static_cast<uint32_t>(key.path));
    if (figures[kCalls] >= kLeastCalls)
      offers.push_back({figures[kTime] + figures[kLeadTime],
                        key,
                        {now[0] - before[0], now[1] - before[1], now[2] - before[2]}});
  }
  most_called_sites_ = MostCalled(std::move(counted));
  const auto end = offers.begin() + static_cast<ptrdiff_t>(std::min(offers.size(), kMostSites));
  std::ranges::nth_element(offers, end, std::greater(), &Offer::busy_time);
  for (const auto& [busy_time, key, change] : std::span(offers.begin(), end))
    into[key].Merge(
        {{kCalls, change[0]}, {kTime, time}, {kMpiTime, change[1]}, {kLeadTime, change[2]}});
}

}  // namespace ranktap::agent
