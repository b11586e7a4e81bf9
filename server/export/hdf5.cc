// Loupe's tables, and ours in the same manner. docs/formats.md lists them.

#include <fcntl.h>

#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/os/descriptor.h"
#include "core/os/status.h"
#include "core/os/system.h"
#include "core/text/text.h"
#include "core/wire/codec.h"
#include "core/wire/observed.h"
#include "core/wire/source.h"
#include "server/export/formats.h"
#include "server/export/hdf5_file.h"
#include "server/export/records.h"
#include "server/export/source.h"

namespace ranktap::exporting {
namespace {

ABSL_CONST_INIT absl::Mutex library_mutex(absl::kConstInit);

// With a row of the matrix for each rank.
enum Matrix : uint8_t { kOfCalls, kOfSites, kOfPeers, kOfSitePeers, kOfRegions, kMatrices };

const std::pair<const char*, std::vector<const char*>>& LayoutOf(int matrix) {
  static const auto& layouts =
      *new std::array<std::pair<const char*, std::vector<const char*>>, kMatrices>{{
          {"calls", {"function", "calls", "us", "bytes"}},
          {"callsites", {"site", "function", "calls", "us", "bytes"}},
          {"pattern", {"destination", "bytes", "messages"}},
          {"callpattern", {"site", "destination", "bytes", "messages"}},
          {"regions",
           {"region", "calls", "inclusive_us", "exclusive_us", "mpi_us", "sent_bytes",
            "received_bytes"}},
      }};
  return layouts[matrix];
}

void Append(std::vector<int64_t>& numbers, auto... more) {
  numbers.insert(numbers.end(), {static_cast<int64_t>(more)...});
}

uint64_t Micro(uint64_t nanoseconds) { return (nanoseconds + 500) / 1000; }

int64_t IfKnown(bool is_known, uint64_t value) {
  return is_known ? static_cast<int64_t>(value) : -1;
}

class Hdf5Writer {
 public:
  Hdf5Writer(Source& source, std::unique_ptr<Hdf5File> file)
      : source_(source), file_(std::move(file)) {}
  ~Hdf5Writer() {
    const absl::MutexLock lock(&library_mutex);
    file_.reset();
  }

  absl::Status Write() {
    const auto ranks = static_cast<uint64_t>(source_.job().ranks());
    for (const char* name : {"app_time", "mpi_time"}) Put(name, {ranks}, {0}, {});
    for (int matrix = 0; matrix < kMatrices; ++matrix)
      Put(LayoutOf(matrix).first, {ranks, 0, 0}, {0, 0, LayoutOf(matrix).second.size()}, {});
    source_.BeginStage(0, 0.7);
    RETURN_IF_ERROR(source_.ForEachRank(
        std::array{v1::KIND_FUNCTION, v1::KIND_SITE, v1::KIND_PEERS, v1::KIND_REGION},
        [&](const v1::Rank& rank, const Profile& profile) {
          AddRank(rank, profile);
          return absl::OkStatus();
        }));
    source_.BeginStage(0.7, 0.8);
    std::vector<int64_t> series;
    RETURN_IF_ERROR(source_.ForEachStep([&](const v1::TimeRange& range, const Window& window) {
      const Figures sum = window.Total();
      const bool is_counted = !IsOnlyObserved(source_.job());
      Append(series, Micro(range.begin_ns()), Micro(range.end_ns()), Micro(sum[kTime]),
             IfKnown(KnowsMpiTime(sum), Micro(sum[kMpiTime])),
             IfKnown(KnowsMpiTime(sum), Micro(sum[kIoTime])), Micro(sum[kCpuTime]),
             IfKnown(is_counted, sum[kSentBytes]), IfKnown(is_counted, sum[kReceivedBytes]),
             sum[kPeakRss]);
      return absl::OkStatus();
    }));
    Put("series", {0, 0}, {series.size() / 9, 9}, series);

    const absl::MutexLock lock(&library_mutex);
    file_->Describe(
        "series", "columns",
        "begin_us end_us us mpi_us io_us cpu_us sent_bytes received_bytes peak_rss_bytes");
    for (int matrix = 0; matrix < kMatrices; ++matrix)
      file_->Describe(LayoutOf(matrix).first, "columns",
                      absl::StrJoin(LayoutOf(matrix).second, " "));
    file_->Describe(".", "job", JobRecord(source_.job()).dump());
    file_->Describe(".", "version", "1");
    file_->PutTexts("symbols", symbols_);
    return file_->Close() ? absl::OkStatus()
                          : absl::ResourceExhaustedError(
                                "cannot write HDF5 in the collector's TMPDIR or /tmp; is it full?");
  }

 private:
  void Put(const char* name, const Hdf5File::Shape& origin, const Hdf5File::Shape& shape,
           std::span<const int64_t> numbers) {
    const absl::MutexLock lock(&library_mutex);
    file_->Put(name, origin, shape, numbers);
  }

  // Its place in `symbols`. Zero is the padding's.
  size_t IdOf(const Label* label) {
    if (label == nullptr) return 0;
    const auto [entry, is_new] = ids_.try_emplace(label, symbols_.size());
    if (!is_new) return entry->second;
    std::string name = label->name;
    if (label->path.kind() == v1::KIND_SITE) name = PlaceOf(label->path.source(), label->name);
    if (label->path.kind() == v1::KIND_REGION) name = "/" + JoinPath(label->regions);
    symbols_.push_back(Printable(name));
    return entry->second;
  }

  void AddRank(const v1::Rank& rank, const Profile& profile) {
    std::array<std::vector<int64_t>, kMatrices> rows;
    for (const auto& [key, figures] : profile.rows()) {
      const Label& label = source_.LabelOf(key.path);
      const v1::Kind kind = label.is_plain() ? label.path.kind() : v1::KIND_UNSPECIFIED;
      const uint64_t time = Micro(figures[kTime]);
      if (kind == v1::KIND_FUNCTION && label.is_top())
        Append(rows[kOfCalls], IdOf(&label), figures[kCalls], time, figures[kSentBytes]);
      if (kind == v1::KIND_SITE)
        Append(rows[kOfSites], IdOf(&label), IdOf(label.parent), figures[kCalls], time,
               figures[kSentBytes]);
      if (kind == v1::KIND_PEERS)
        Append(rows[kOfSitePeers], IdOf(label.parent), key.index, figures[kSentBytes],
               figures[kSentMessages]);
      if (kind == v1::KIND_REGION)
        Append(rows[kOfRegions], IdOf(&label), figures[kCalls], time, Micro(figures[kSelfTime]),
               Micro(figures[kMpiTime]), figures[kSentBytes], figures[kReceivedBytes]);
    }
    for (const auto& [peer, sent] : store::SentByPeer(profile, source_.paths()))
      Append(rows[kOfPeers], peer, sent[kSentBytes], sent[kSentMessages]);

    const auto at = static_cast<uint64_t>(rank.rank());
    for (int matrix = 0; matrix < kMatrices; ++matrix) {
      const auto& [name, columns] = LayoutOf(matrix);
      Put(name, {at, 0, 0}, {1, rows[matrix].size() / columns.size(), columns.size()},
          rows[matrix]);
    }
    const Figures totals = Decode(rank.totals());
    Put("app_time", {at}, {1},
        std::array{static_cast<int64_t>((totals[kTime] + 500'000) / 1'000'000)});
    Put("mpi_time", {at}, {1},
        std::array{IfKnown(!IsUnread(rank), Micro(totals[kMpiTime] + totals[kIoTime]))});
  }

  Source& source_;
  std::unique_ptr<Hdf5File> file_;
  std::vector<std::string> symbols_ = {""};
  absl::flat_hash_map<const Label*, size_t> ids_;
};

std::unique_ptr<Hdf5File> CreateFile(const fs::path& path) {
  const absl::MutexLock lock(&library_mutex);
  return std::make_unique<Hdf5File>(path.c_str());
}

}  // namespace

// The library writes all over its file, so that is made whole first.
absl::Status WriteHdf5(Source& source, const std::string& /*table*/) {
  ASSIGN_OR_RETURN(const fs::path path, MakeTemporaryFile());
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::unique_ptr<Hdf5File> created = CreateFile(path);
  unlink(path.c_str());

  RETURN_IF_ERROR(Hdf5Writer(source, std::move(created)).Write());

  source.BeginStage(0.8, 1);
  std::string piece(1 << 20, '\0');
  for (off_t at = 0, size = lseek(*file, 0, SEEK_END); at < size;) {
    const ssize_t got = pread(*file, piece.data(), piece.size(), at);
    if (got <= 0) return SystemError("cannot read a temporary file");
    source.text().append(piece, 0, got);
    RETURN_IF_ERROR(source.Pass(static_cast<double>(at += got) / static_cast<double>(size)));
  }
  return absl::OkStatus();
}

}  // namespace ranktap::exporting
