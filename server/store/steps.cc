#include "server/store/steps.h"

#include <algorithm>
#include <bit>

#include "core/wire/codec.h"
#include "server/store/outline.h"

namespace ranktap::store {
namespace {

// Periods are rolled up this long after their time, when nearly all nodes have reported them.
constexpr int64_t kRollUpLag = 16;

bool IsMade(const v1::Job& job, Piece piece) {
  return piece.level == 0 || piece.step < job.rolled_periods() / SpanOf(piece.level);
}

// Replaces the window, the outline, and the blocks that `vitals` has.
void PutParts(Tables& tables, const v1::Job& job, Piece piece, const Window& summed,
              const Vitals& vitals, v1::Outline outline) {
  StoredStep parts{summed.Encode(), std::move(outline)};
  for (const auto& [number, block] : vitals.blocks()) parts.blocks[number] = vitals.Encode(number);
  tables.PutStep(job.id(), piece.level, piece.step, parts);
}

void MergeIntoPiece(Tables& tables, const v1::Job& job, Piece piece, const Slice& slice) {
  Window summed = ReadPieces(tables, job.id(), {&piece, 1}, Detail::Summed());
  const bool is_new = summed.nodes.empty();
  summed.Merge(slice.window);
  MergeInto(summed.rows, slice.rows.Encode());
  summed.vitals[{}].Merge(slice.vitals.Total());

  const Bands bands = Bands::Of(job);
  if (is_new)
    return PutParts(tables, job, piece, summed, slice.vitals, OutlineOf(slice.vitals, bands));

  // Within one period, slices cover different ranks, so their outlines can be joined. In a longer
  // step the ranks repeat, so their bands are made again. Either way the cost follows the slice and
  // not the job, or a collector that had once fallen behind would never catch up.
  const bool joins = piece.level == 0;
  Vitals vitals;
  for (int next = 0; const auto& [number, block] : slice.vitals.blocks()) {
    const auto start_of_band = [&](int rank, int later) {
      return (bands.BandOf(rank) + later) * bands.width;
    };
    const int first = joins ? number : start_of_band(number * kRanksPerBlock, 0) / kRanksPerBlock;
    const int last =
        joins ? number : (start_of_band((number + 1) * kRanksPerBlock - 1, 1) - 1) / kRanksPerBlock;
    for (const v1::Table& stored :
         tables.ListVitals(job.id(), piece.level, piece.step, std::max(first, next), last))
      vitals.Add(stored);
    next = last + 1;
  }
  v1::Outline stored = tables.GetOutline(job.id(), piece.level, piece.step).value_or(v1::Outline());
  v1::Outline outline = OutlineOf(joins ? slice.vitals : vitals, bands);
  vitals.Merge(slice.vitals);
  joins ? Join(stored, outline) : Amend(outline, OutlineOf(vitals, bands), stored);
  PutParts(tables, job, piece, summed, vitals, std::move(joins ? outline : stored));
}

void RollUp(Tables& tables, v1::Job& job) {
  const int64_t from = job.rolled_periods();
  const int64_t to = (job.periods() - kRollUpLag) / kStepsPerCoarserStep * kStepsPerCoarserStep;
  if (to <= from) return;
  for (int level = 1; level < kLevels; ++level) {
    std::map<int64_t, std::vector<Piece>> children;
    for (int64_t step :
         tables.ListSteps(job.id(), level - 1, from / SpanOf(level) * kStepsPerCoarserStep,
                          to / SpanOf(level) * kStepsPerCoarserStep))
      children[step / kStepsPerCoarserStep].push_back({level - 1, step});
    for (const auto& [step, pieces] : children) {
      const Vitals vitals = ReadVitals(tables, job.id(), pieces, 0, INT32_MAX);
      PutParts(tables, job, {level, step}, ReadPieces(tables, job.id(), pieces, Detail::Summed()),
               vitals, OutlineOf(vitals, Bands::Of(job)));
    }
  }
  job.set_rolled_periods(to);
  ForgetOldSteps(tables, job);
}

}  // namespace

// Halved above 4, 32, 256 and 2,048 ranks.
int StepsToKeep(int ranks) {
  const auto halvings = static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)) / 3);
  return kMostStepsKept >> std::min(halvings, 4);
}

void Slice::Add(const v1::Window& encoded) {
  window.Merge({encoded.first_period(),
                encoded.last_period(),
                {encoded.nodes().begin(), encoded.nodes().end()},
                /*rows=*/{},
                /*vitals=*/{},
                /*samples=*/{},
                DecodeProfile(encoded.sites())});
  rows.Add(encoded.rows());
  vitals.Add(encoded.vitals());
}

void Slice::Merge(const Slice& other) {
  window.Merge(other.window);
  rows.Add(other.rows.Encode());
  vitals.Merge(other.vitals);
}

void AddToHistory(Tables& tables, v1::Job& job, const std::map<int64_t, Slice>& slices) {
  for (const auto& [period, slice] : slices) MergeIntoPiece(tables, job, {0, period}, slice);
  // What comes after its roll-up goes into that too.
  for (int level = 1; level < kLevels; ++level) {
    std::map<int64_t, Slice> late;
    for (const auto& [period, slice] : slices) {
      if (IsMade(job, {level, period / SpanOf(level)})) late[period / SpanOf(level)].Merge(slice);
    }
    for (const auto& [step, slice] : late) MergeIntoPiece(tables, job, {level, step}, slice);
  }
  RollUp(tables, job);
}

void ForgetOldSteps(Tables& tables, const v1::Job& job) {
  for (int level = 0; level + 1 < kLevels; ++level) {
    if (const int64_t end = job.periods() / SpanOf(level) - job.steps_kept(); end > 0)
      tables.DeleteSteps(job.id(), level, 0, end);
  }
}

std::vector<Piece> PiecesOf(Tables& tables, const v1::Job& job, int level, int64_t first,
                            int64_t end) {
  std::vector<Piece> pieces;
  for (; first < end; --level) {
    const int64_t made = level == 0 ? end : std::min(end, job.rolled_periods() / SpanOf(level));
    if (first < made) {
      for (int64_t step : tables.ListSteps(job.id(), level, first, made))
        pieces.push_back({level, step});
    }
    first = std::max(first, made) * kStepsPerCoarserStep;
    end *= kStepsPerCoarserStep;
  }
  return pieces;
}

Window ReadPieces(Tables& tables, const std::string& job, std::span<const Piece> pieces,
                  const Detail& detail) {
  Window all;
  for (const auto& [level, step] : pieces) {
    v1::Window stored = tables.GetWindow(job, level, step).value_or(v1::Window());
    if (detail.row) {
      all.rows.Merge(DecodeSummary(stored.rows(), [&](uint64_t path) {
        return detail.row != 0 && (path == detail.row || path == RootId());
      }));
    } else {
      MergeInto(all.rows, stored.rows());
    }
    stored.clear_rows();
    all.Merge(Window::Decode(stored));
  }
  if (detail.last_rank >= 0)
    all.vitals = ReadVitals(tables, job, pieces, detail.first_rank, detail.last_rank).ByRank();
  return all;
}

Vitals ReadVitals(Tables& tables, const std::string& job, std::span<const Piece> pieces,
                  int first_rank, int last_rank) {
  Vitals vitals;
  for (const auto& [level, step] : pieces) {
    for (const v1::Table& block : tables.ListVitals(job, level, step, first_rank / kRanksPerBlock,
                                                    last_rank / kRanksPerBlock))
      vitals.Add(block);
  }
  return vitals;
}

void PutPiece(Tables& tables, const v1::Job& job, Piece piece, const v1::Window& whole) {
  if (!IsMade(job, piece)) return;
  Slice slice;
  slice.Add(whole);
  MergeIntoPiece(tables, job, piece, slice);
}

void AdoptHistory(v1::Job& job) {
  if (job.steps_kept() != 0) return;
  job.set_steps_kept(kMostStepsKept);
  job.set_rolled_periods(job.periods() / kStepsPerCoarserStep * kStepsPerCoarserStep);
}

void SplitSteps(Tables& tables) {
  for (v1::Job& job : tables.ListJobs({}, "", INT32_MAX)) {
    AdoptHistory(job);
    tables.PutJob(job);
    for (int level = 0; level < kLevels; ++level) {
      for (int64_t step : tables.ListSteps(job.id(), level, 0, INT64_MAX)) {
        const v1::Window whole = tables.GetWindow(job.id(), level, step).value_or(v1::Window());
        tables.DeleteSteps(job.id(), level, step, step + 1);
        PutPiece(tables, job, {level, step}, whole);
      }
    }
  }
}

}  // namespace ranktap::store
