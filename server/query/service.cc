#include "server/query/service.h"

#include <grpcpp/server_builder.h>

#include "core/channel.h"
#include "core/status.h"
#include "ranktap/v1/query.grpc.pb.h"
#include "server/export/formats.h"
#include "server/query/move.h"
#include "server/query/queries.h"
#include "server/query/refresh.h"

namespace ranktap::query {
namespace {

using grpc::ServerContext;

template <class Response, class Work>
grpc::Status Answer(Gate& gate, const ServerContext* context, Response* response, Work work) {
  return ToGrpc([&]() -> absl::Status {
    RETURN_IF_ERROR(gate.Admit(*context));
    ASSIGN_OR_RETURN(*response, absl::StatusOr<Response>(work()));
    return absl::OkStatus();
  }());
}

class QueryService final : public v1::Query::Service {
 public:
  QueryService(Gate& gate, store::Store& store, ingest::Hub& hub)
      : gate_(gate), store_(store), hub_(hub) {}

  grpc::Status ListJobs(ServerContext* context, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return Answer(gate_, context, response, [&] { return query::ListJobs(store_, *request); });
  }

  grpc::Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                      v1::Job* response) override {
    return Answer(gate_, context, response, [&] { return query::GetJob(store_, request->job()); });
  }

  grpc::Status RefreshJob(ServerContext* context, const v1::RefreshJobRequest* request,
                          v1::Job* response) override {
    return Answer(gate_, context, response, [&] { return Refresh(store_, hub_, request->job()); });
  }

  grpc::Status ListRanks(ServerContext* context, const v1::ListRanksRequest* request,
                         v1::ListRanksResponse* response) override {
    return Answer(gate_, context, response, [&] { return query::ListRanks(store_, *request); });
  }

  grpc::Status ListRows(ServerContext* context, const v1::ListRowsRequest* request,
                        v1::ListRowsResponse* response) override {
    return Answer(gate_, context, response, [&] { return query::ListRows(store_, *request); });
  }

  grpc::Status GetTraffic(ServerContext* context, const v1::GetTrafficRequest* request,
                          v1::Traffic* response) override {
    return Answer(gate_, context, response, [&] { return query::GetTraffic(store_, *request); });
  }

  grpc::Status GetTimeline(ServerContext* context, const v1::GetTimelineRequest* request,
                           v1::Timeline* response) override {
    return Answer(gate_, context, response, [&] { return query::GetTimeline(store_, *request); });
  }

  grpc::Status ListEvents(ServerContext* context, const v1::ListEventsRequest* request,
                          v1::ListEventsResponse* response) override {
    return Answer(gate_, context, response, [&] { return query::ListEvents(store_, *request); });
  }

  grpc::Status ListFindings(ServerContext* context, const v1::ListFindingsRequest* request,
                            v1::ListFindingsResponse* response) override {
    return Answer(gate_, context, response, [&] { return query::ListFindings(store_, *request); });
  }

  grpc::Status ListEfficiencies(ServerContext* context, const v1::ListEfficienciesRequest* request,
                                v1::ListEfficienciesResponse* response) override {
    return Answer(gate_, context, response,
                  [&] { return query::ListEfficiencies(store_, *request); });
  }

  grpc::Status MoveJob(ServerContext* context, const v1::MoveJobRequest* request,
                       v1::Job* response) override {
    return Answer(gate_, context, response, [&] { return Move(store_, hub_, *request); });
  }

  grpc::Status ExportJob(ServerContext* context, const v1::ExportJobRequest* request,
                         grpc::ServerWriter<v1::ExportJobResponse>* writer) override {
    return ToGrpc([&]() -> absl::Status {
      RETURN_IF_ERROR(gate_.Admit(*context));
      ASSIGN_OR_RETURN(const v1::Job job, query::GetJob(store_, request->job()));
      return exporting::Export(store_, job, request->format(), [writer](std::string data) {
        v1::ExportJobResponse piece;
        piece.set_data(std::move(data));
        return writer->Write(piece) ? absl::OkStatus() : absl::CancelledError("the client left");
      });
    }());
  }

 private:
  Gate& gate_;
  store::Store& store_;
  ingest::Hub& hub_;
};

class AdminService final : public v1::Admin::Service {
 public:
  AdminService(Gate& gate, Controls controls) : gate_(gate), controls_(std::move(controls)) {}

  grpc::Status GetCollector(ServerContext* context, const v1::GetCollectorRequest* /*request*/,
                            v1::Collector* response) override {
    return Answer(gate_, context, response, controls_.describe);
  }

  grpc::Status StopCollector(ServerContext* context, const v1::StopCollectorRequest* /*request*/,
                             v1::StopCollectorResponse* response) override {
    return Answer(gate_, context, response, [&] {
      controls_.stop();
      return v1::StopCollectorResponse();
    });
  }

 private:
  Gate& gate_;
  const Controls controls_;
};

}  // namespace

void AddServices(grpc::ServerBuilder& builder, Gate& gate, store::Store& store, ingest::Hub& hub,
                 Controls controls) {
  builder.RegisterService(new QueryService(gate, store, hub));
  builder.RegisterService(new AdminService(gate, std::move(controls)));
}

}  // namespace ranktap::query
