#include "server/rpc/streams.h"

#include <fcntl.h>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/descriptor.h"
#include "core/os/status.h"
#include "core/os/system.h"
#include "core/wire/archive.h"
#include "server/export/formats.h"
#include "server/export/source.h"
#include "server/ingest/import.h"
#include "server/query/queries.h"

namespace ranktap::rpc {
namespace {

absl::Status Left() { return absl::CancelledError("the client left"); }

absl::Status CheckTable(const exporting::Format& format, const std::string& table) {
  if (table.empty()) return absl::OkStatus();
  if (format.tables == nullptr)
    return absl::InvalidArgumentError(
        absl::StrCat("table: ", format.name, " has no tables to choose from; csv and folded do"));
  if (absl::c_linear_search(format.tables(), table)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("table: \"", table, "\" is not one of: ", absl::StrJoin(format.tables(), ", ")));
}

}  // namespace

absl::Status ExportJob(store::Store& store, const v1::ExportJobRequest& request,
                       Write<v1::ExportJobResponse> write) {
  ASSIGN_OR_RETURN(const exporting::Format format, exporting::FormatNamed(request.format()));
  RETURN_IF_ERROR(CheckTable(format, request.table()));
  ASSIGN_OR_RETURN(v1::Job job, query::GetJob(store, request.job()));
  const std::string id = job.id();
  exporting::Source source(store, std::move(job), [&](std::string data, float progress) {
    v1::ExportJobResponse piece;
    piece.set_data(std::move(data));
    piece.set_progress(progress);
    return write(piece) ? absl::OkStatus() : Left();
  });
  RETURN_IF_ERROR(format.write(source, request.table()));
  if (!query::GetJob(store, id).ok())
    return absl::AbortedError(absl::StrCat("job ", id, " was removed meanwhile"));
  source.BeginStage(1, 1);
  return source.Finish();
}

absl::Status WatchJob(store::Store& store, v1::WatchJobRequest request,
                      Write<v1::WatchJobResponse> write, absl::FunctionRef<bool()> has_left) {
  // Every job seems lost to a collector that has just come back.
  absl::Time seen_at = SteadyNow();
  for (std::string told; !has_left();) {
    ASSIGN_OR_RETURN(const query::News news,
                     query::NewsOf(store, request, SteadyNow() - seen_at > absl::Seconds(5)));
    const v1::Job& job = news.response.job();
    if (job.state() != v1::Job::LOST) seen_at = SteadyNow();
    request.set_cursor(news.response.cursor());
    const std::string now = absl::StrCat(request.cursor(), " ", job.state(), " ", job.findings());
    if ((std::exchange(told, now) != now || news.is_last) && !write(news.response)) break;
    if (news.is_last) return absl::OkStatus();
    if (!news.is_behind)
      absl::SleepFor(std::clamp(absl::Nanoseconds(job.period_ns() / 4), absl::Milliseconds(50),
                                absl::Seconds(1)));
  }
  return Left();
}

// The file is spooled, so that the transaction does not wait for the client.
absl::StatusOr<v1::ImportJobResponse> ImportJob(store::Store& store,
                                                Read<v1::ImportJobRequest> read,
                                                absl::FunctionRef<bool()> has_left) {
  ASSIGN_OR_RETURN(const fs::path path, MakeTemporaryFile());
  const Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC));
  unlink(path.c_str());
  std::string name;
  uint64_t bytes = 0;
  for (v1::ImportJobRequest piece; read(&piece);) {
    if (name.empty()) name = piece.name().empty() ? "the file" : piece.name();
    if ((bytes += piece.data().size()) > kMaxArchiveBytes)
      return absl::OutOfRangeError(name + " is over 8 GiB");
    RETURN_IF_ERROR(WriteAll(*file, piece.data(), path));
  }
  if (has_left()) return Left();
  if (name.empty()) return absl::InvalidArgumentError("data: none was sent");
  return ingest::Import(store, *file, name);
}

}  // namespace ranktap::rpc
