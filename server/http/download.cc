#include "server/http/download.h"

#include "core/os/status.h"
#include "core/wire/channel.h"
#include "ranktap/v1/query.grpc.pb.h"

namespace ranktap::http {
namespace {

class ExportCall {
 public:
  ExportCall(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
             const v1::ExportJobRequest& request, std::function<bool()> is_dropped)
      : is_dropped_(std::move(is_dropped)) {
    Authorize(token, context_);
    reader_ = v1::Query::NewStub(channel)->ExportJob(&context_, request);
  }
  ExportCall(const ExportCall&) = delete;
  ~ExportCall() { context_.TryCancel(); }

  // Empty at the end.
  absl::StatusOr<std::string> Next() {
    for (v1::ExportJobResponse piece; reader_->Read(&piece);) {
      if (!piece.data().empty()) return std::move(*piece.mutable_data());
      if (is_dropped_()) context_.TryCancel();
    }
    RETURN_IF_ERROR(FromGrpc(reader_->Finish()));
    return "";
  }

 private:
  const std::function<bool()> is_dropped_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReader<v1::ExportJobResponse>> reader_;
};

}  // namespace

Response Download(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                  const v1::ExportJobRequest& request, std::function<bool()> is_dropped) {
  // As the commands do. If that is refused, the totals are merely older.
  grpc::ClientContext context;
  Authorize(token, context);
  v1::RefreshJobRequest refresh;
  refresh.set_job(request.job());
  v1::Job job;
  v1::Query::NewStub(channel)->RefreshJob(&context, refresh, &job);

  const auto call = std::make_shared<ExportCall>(channel, token, request, std::move(is_dropped));
  absl::StatusOr<std::string> first = call->Next();
  if (!first.ok()) return ConnectError(first.status());
  return {200,
          {{"content-type", "application/octet-stream"}, {"content-disposition", "attachment"}},
          *std::move(first),
          [call] { return call->Next(); }};
}

}  // namespace ranktap::http
