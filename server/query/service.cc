#include "server/query/service.h"

#include <grpcpp/server_builder.h>

#include "core/channel.h"
#include "core/status.h"
#include "ranktap/v1/query.grpc.pb.h"
#include "server/export/formats.h"
#include "server/query/commands.h"
#include "server/query/queries.h"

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

// Overrides a method with the function of its name, which gets `...` before the request.
#define RANKTAP_METHOD(Name, Response, ...)                                                      \
  grpc::Status Name(ServerContext* context, const v1::Name##Request* request,                    \
                    v1::Response* response) override {                                           \
    return Answer(gate_, context, response, [&] { return query::Name(__VA_ARGS__, *request); }); \
  }
  RANKTAP_METHOD(ListJobs, ListJobsResponse, store_)
  RANKTAP_METHOD(ListRanks, ListRanksResponse, store_)
  RANKTAP_METHOD(ListRows, ListRowsResponse, store_)
  RANKTAP_METHOD(GetTraffic, Traffic, store_)
  RANKTAP_METHOD(GetTimeline, Timeline, store_)
  RANKTAP_METHOD(GetPulse, Pulse, store_)
  RANKTAP_METHOD(ListEvents, ListEventsResponse, store_)
  RANKTAP_METHOD(ListFindings, ListFindingsResponse, store_)
  RANKTAP_METHOD(ListEfficiencies, ListEfficienciesResponse, store_)
  RANKTAP_METHOD(ListInspections, ListInspectionsResponse, store_)
  RANKTAP_METHOD(GetCallTree, CallTree, store_)
  RANKTAP_METHOD(RefreshJob, Job, store_, hub_)
  RANKTAP_METHOD(InspectJob, Inspection, store_, hub_)
  RANKTAP_METHOD(MoveJob, Job, store_, hub_)
#undef RANKTAP_METHOD

  grpc::Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                      v1::Job* response) override {
    return Answer(gate_, context, response, [&] { return query::GetJob(store_, request->job()); });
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
