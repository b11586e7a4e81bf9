#include "server/query/service.h"

#include <grpcpp/server_builder.h>

#include "core/channel.h"
#include "core/status.h"
#include "ranktap/v1/query.grpc.pb.h"
#include "server/export/formats.h"
#include "server/query/commands.h"
#include "server/query/queries.h"
#include "server/query/streams.h"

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
  RANKTAP_METHOD(GetMatrix, Matrix, store_)
  RANKTAP_METHOD(GetScene, Scene, store_)
  RANKTAP_METHOD(GetTimeline, Timeline, store_)
  RANKTAP_METHOD(GetPulse, Pulse, store_)
  RANKTAP_METHOD(ListEvents, ListEventsResponse, store_)
  RANKTAP_METHOD(ListFindings, ListFindingsResponse, store_)
  RANKTAP_METHOD(ListEfficiencies, ListEfficienciesResponse, store_)
  RANKTAP_METHOD(ListInspections, ListInspectionsResponse, store_)
  RANKTAP_METHOD(GetCallTree, CallTree, store_)
  RANKTAP_METHOD(GetSeries, Series, store_)
  RANKTAP_METHOD(CompareJobs, Comparison, store_)
  RANKTAP_METHOD(LabelJob, Job, store_)
  RANKTAP_METHOD(DeleteJob, Job, store_)
  RANKTAP_METHOD(RefreshJob, Job, store_, hub_)
  RANKTAP_METHOD(InspectJob, Inspection, store_, hub_)
  RANKTAP_METHOD(MoveJob, Job, store_, hub_)
#undef RANKTAP_METHOD

  grpc::Status GetJob(ServerContext* context, const v1::GetJobRequest* request,
                      v1::Job* response) override {
    return Answer(gate_, context, response, [&] { return query::GetJob(store_, request->job()); });
  }

  grpc::Status ListFormats(ServerContext* context, const v1::ListFormatsRequest* /*request*/,
                           v1::ListFormatsResponse* response) override {
    return Answer(gate_, context, response, exporting::ListFormats);
  }

  grpc::Status ExportJob(ServerContext* context, const v1::ExportJobRequest* request,
                         grpc::ServerWriter<v1::ExportJobResponse>* writer) override {
    if (const absl::Status status = gate_.Admit(*context); !status.ok()) return ToGrpc(status);
    return ToGrpc(query::ExportJob(store_, *request,
                                   [&](const auto& piece) { return writer->Write(piece); }));
  }

  grpc::Status WatchJob(ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    if (const absl::Status status = gate_.Admit(*context); !status.ok()) return ToGrpc(status);
    return ToGrpc(query::WatchJob(
        store_, *request, [&](const auto& news) { return writer->Write(news); },
        [&] { return context->IsCancelled(); }));
  }

  grpc::Status ImportJob(ServerContext* context, grpc::ServerReader<v1::ImportJobRequest>* reader,
                         v1::ImportJobResponse* response) override {
    return Answer(gate_, context, response, [&] {
      return query::ImportJob(
          store_, [&](auto* piece) { return reader->Read(piece); },
          [&] { return context->IsCancelled(); });
    });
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
