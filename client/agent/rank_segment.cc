#include "client/agent/rank_segment.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "client/segment/caveats.h"
#include "core/text/text.h"
#include "core/wire/uncaught.h"

namespace ranktap::agent {
namespace {

// Gives the tick's length to a few parts in a million.
constexpr uint64_t kCalibrationNanoseconds = 10'000'000;

}  // namespace

std::unique_ptr<RankSegment> RankSegment::Map(int memfd) {
  struct stat status {};
  const int seals = fcntl(memfd, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(memfd, &status) != 0 ||
      status.st_size != segment::kBytes) {
    return nullptr;
  }
  void* memory = mmap(nullptr, segment::kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
  if (memory == MAP_FAILED) return nullptr;
  std::unique_ptr<RankSegment> mapped(new RankSegment(memory));
  return mapped->header().version == segment::kVersion ? std::move(mapped) : nullptr;
}

RankSegment::~RankSegment() { munmap(memory_, segment::kBytes); }

void RankSegment::Begin(const Process& process, segment::RecordRoutes& routes,
                        segment::SiteMerger merger) {
  const double tick =
      segment::NanosecondsPerTick(clock(), header().origin, kCalibrationNanoseconds);
  merger_ = std::move(merger);
  reader_.emplace(segment::View(memory_, tick, merger_ ? &merger_ : nullptr), routes);
  watch_.emplace(reader_->view(), process);
}

const Figures& RankSegment::Read() {
  reader_->Read(exit_ticks_.value_or(Now()));
  if (const segment::Value* value = reader_->progress()) {
    const auto seconds = [&](uint64_t ticks) {
      return static_cast<double>(reader_->view().Nanoseconds(ticks - header().origin.ticks)) / 1e9;
    };
    progress_ = pace_.Follow({value->first_number, seconds(value->first_set_at)},
                             {value->number.Read(), seconds(value->set_at)}, value->total.Read());
  }
  return reader_->vitals();
}

std::vector<v1::Event> RankSegment::TakeEvents(int32_t rank, absl::Duration job_age) {
  std::vector<v1::Event> events;
  const segment::View& view = reader_->view();
  const uint64_t now = Now();
  for (const segment::Mark* mark : reader_->TakeMarks()) {
    const std::string_view text = view.NameAt(mark->name);
    const uint64_t subject = Mix(Hash(text), static_cast<uint64_t>(mark->occasion));
    v1::Event& event = events.emplace_back();
    event.set_id(Mix(subject, event_counts_[subject]++));
    event.set_kind(static_cast<v1::Event::Kind>(mark->occasion));
    event.set_text(ValidUtf8(text));
    event.set_time_ns(std::max<int64_t>(
        absl::ToInt64Nanoseconds(job_age) - static_cast<int64_t>(view.Nanoseconds(now - mark->at)),
        0));
    event.set_rank(rank);
  }
  return events;
}

void RankSegment::Describe(v1::Rank& rank) const {
  for (const std::string& notice : segment::NoticesOf(header().caveats, header().misuses))
    rank.add_notices(notice);
  if (changes_.has_folded())
    rank.add_notices(absl::StrCat("Past ", FormatCount(HistoryNames::kMostRows),
                                  " names on a node, the history over time folds new regions into "
                                  "(other), and leaves out new values."));
  if (header().has_uncaught_exception) {
    const auto& text = header().uncaught_exception;
    rank.add_notices(absl::StrCat(std::string(kUncaughtNotice),
                                  ValidUtf8(std::string(text, strnlen(text, sizeof text))), "."));
  }
  if (progress_) *rank.mutable_progress() = *progress_;
}

}  // namespace ranktap::agent
