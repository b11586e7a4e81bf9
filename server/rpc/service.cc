#include "server/rpc/service.h"

#include <grpcpp/server_builder.h>

#include "core/os/status.h"
#include "core/wire/channel.h"
#include "ranktap/v1/query.grpc.pb.h"
#include "server/export/formats.h"
#include "server/query/commands.h"
#include "server/query/queries.h"
#include "server/rpc/streams.h"
#include "server/rpc/tokens.h"

namespace ranktap::rpc {
namespace {

using grpc::ServerContext;

// Every method goes through this, and so sees only the jobs that its caller may.
class RpcGuard {
 public:
  RpcGuard(Authorizer& authorizer, store::Store& store) : authorizer_(authorizer), store_(store) {}

  template <class Work>
  grpc::Status Enter(const ServerContext* context, Authorizer::Purpose purpose, Work work) const {
    const absl::StatusOr<Authorizer::Pass> pass = authorizer_.Admit(*context, purpose);
    if (!pass.ok()) return ToGrpc(pass.status());
    store::Store store = store_.Within(pass->scope());
    return ToGrpc(work(store, *pass));
  }

  template <class Response, class Work>
  grpc::Status Answer(const ServerContext* context, Authorizer::Purpose purpose, Response* response,
                      Work work) const {
    return Enter(context, purpose,
                 [&](store::Store& store, const Authorizer::Pass& pass) -> absl::Status {
                   ASSIGN_OR_RETURN(*response, absl::StatusOr<Response>(work(store, pass)));
                   return absl::OkStatus();
                 });
  }

  Authorizer& authorizer() const { return authorizer_; }

 private:
  Authorizer& authorizer_;
  store::Store& store_;
};

// Overrides a method with an expression of `store`, `pass` and `request`.
#define RANKTAP_ANSWER(Name, Response, purpose, ...)                                               \
  grpc::Status Name(ServerContext* context, const v1::Name##Request* asked,                        \
                    v1::Response* response) override {                                             \
    [[maybe_unused]] const v1::Name##Request& request = *asked;                                    \
    return guard_.Answer(                                                                          \
        context, Authorizer::purpose, response,                                                    \
        [&]([[maybe_unused]] store::Store& store, [[maybe_unused]] const Authorizer::Pass& pass) { \
          return __VA_ARGS__;                                                                      \
        });                                                                                        \
  }
// The same with the function of its name, which only reads the store.
#define RANKTAP_QUERY(Name, Response) \
  RANKTAP_ANSWER(Name, Response, kRead, query::Name(store, request))

class QueryService final : public v1::Query::Service {
 public:
  QueryService(RpcGuard guard, ingest::ConnectedAgents& agents, Controls controls)
      : guard_(guard), agents_(agents), controls_(std::move(controls)) {}

  RANKTAP_QUERY(ListJobs, ListJobsResponse)
  RANKTAP_QUERY(ListRanks, ListRanksResponse)
  RANKTAP_QUERY(ListRows, ListRowsResponse)
  RANKTAP_QUERY(GetTraffic, Traffic)
  RANKTAP_QUERY(GetMatrix, Matrix)
  RANKTAP_QUERY(GetScene, Scene)
  RANKTAP_QUERY(GetTimeline, Timeline)
  RANKTAP_QUERY(GetPulse, Pulse)
  RANKTAP_QUERY(ListEvents, ListEventsResponse)
  RANKTAP_QUERY(ListFindings, ListFindingsResponse)
  RANKTAP_QUERY(ListEfficiencies, ListEfficienciesResponse)
  RANKTAP_QUERY(ListInspections, ListInspectionsResponse)
  RANKTAP_QUERY(GetCallTree, CallTree)
  RANKTAP_QUERY(GetSeries, Series)
  RANKTAP_QUERY(CompareJobs, Comparison)
  RANKTAP_ANSWER(GetJob, Job, kRead, query::FindJob(store, request.job()))
  RANKTAP_ANSWER(ListFormats, ListFormatsResponse, kRead, exporting::ListFormats())
  RANKTAP_ANSWER(LabelJob, Job, kAct, query::LabelJob(store, request))
  RANKTAP_ANSWER(DeleteJob, Job, kAct, Delete(store, request))
  RANKTAP_ANSWER(RefreshJob, Job, kAct,
                 query::RefreshJob(store, agents_, controls_.catch_up, request))
  RANKTAP_ANSWER(InspectJob, Inspection, kAct, query::InspectJob(store, agents_, request))
  RANKTAP_ANSWER(DetachJob, Job, kAct, query::DetachJob(store, agents_, request))
  RANKTAP_ANSWER(MoveJob, Job, kAct, query::MoveJob(store, agents_, request))

  grpc::Status ExportJob(ServerContext* context, const v1::ExportJobRequest* request,
                         grpc::ServerWriter<v1::ExportJobResponse>* writer) override {
    return guard_.Enter(
        context, Authorizer::kRead, [&](store::Store& store, const Authorizer::Pass& pass) {
          const absl::Status status = rpc::ExportJob(store, *request, [&](const auto& piece) {
            return !HasEnded(pass) && writer->Write(piece);
          });
          return HasEnded(pass) ? pass.Check() : status;
        });
  }

  grpc::Status WatchJob(ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return guard_.Enter(
        context, Authorizer::kRead, [&](store::Store& store, const Authorizer::Pass& pass) {
          const absl::Status status = rpc::WatchJob(
              store, *request, [&](const auto& news) { return writer->Write(news); },
              [&] { return context->IsCancelled() || HasEnded(pass); });
          return HasEnded(pass) ? pass.Check() : status;
        });
  }

  grpc::Status ImportJob(ServerContext* context, grpc::ServerReader<v1::ImportJobRequest>* reader,
                         v1::ImportJobResponse* response) override {
    return guard_.Answer(context, Authorizer::kAct, response,
                         [&](store::Store& store, const Authorizer::Pass& pass) {
                           return rpc::ImportJob(
                               store,
                               [&](auto* piece) { return !HasEnded(pass) && reader->Read(piece); },
                               [&] { return context->IsCancelled() || HasEnded(pass); });
                         });
  }

 private:
  static bool HasEnded(const Authorizer::Pass& pass) {
    return absl::IsUnauthenticated(pass.Check());
  }

  absl::StatusOr<v1::Job> Delete(store::Store& store, const v1::DeleteJobRequest& request) const {
    controls_.catch_up();  // It may have ended a moment ago.
    ASSIGN_OR_RETURN(v1::Job job, query::DeleteJob(store, request));
    controls_.forget(job.id());
    return job;
  }

  const RpcGuard guard_;
  ingest::ConnectedAgents& agents_;
  const Controls controls_;
};

class AdminService final : public v1::Admin::Service {
 public:
  AdminService(RpcGuard guard, Controls controls) : guard_(guard), controls_(std::move(controls)) {}

  RANKTAP_ANSWER(GetCollector, Collector, kAct, Describe(pass, request))
  RANKTAP_ANSWER(StopCollector, StopCollectorResponse, kAdminister, Stop())
  RANKTAP_ANSWER(CreateToken, CreateTokenResponse, kAct, Create(store, pass.token(), request))
  RANKTAP_ANSWER(ListTokens, ListTokensResponse, kAct,
                 rpc::ListTokens(store, pass.token(), request))
  RANKTAP_ANSWER(DeleteToken, Token, kAct,
                 rpc::DeleteToken(store, pass.token(), guard_.authorizer(), request))

 private:
  v1::Collector ConnectionWith(const std::string& secret, bool with_health) const {
    v1::Collector connection = controls_.describe();
    connection.set_token(secret);
    if (!with_health) connection.clear_health();
    return connection;
  }

  v1::Collector Describe(const Authorizer::Pass& pass,
                         const v1::GetCollectorRequest& request) const {
    if (!request.at_once()) controls_.catch_up();
    return ConnectionWith(pass.secret(), pass.token().is_admin());
  }

  v1::StopCollectorResponse Stop() const {
    controls_.stop();
    return {};
  }

  absl::StatusOr<v1::CreateTokenResponse> Create(store::Store& store, const v1::Token& caller,
                                                 const v1::CreateTokenRequest& request) const {
    ASSIGN_OR_RETURN(v1::CreateTokenResponse made, rpc::CreateToken(store, caller, request));
    *made.mutable_card() = ConnectionWith(made.card().token(), false);
    return made;
  }

  const RpcGuard guard_;
  const Controls controls_;
};

#undef RANKTAP_QUERY
#undef RANKTAP_ANSWER

}  // namespace

void AddServices(grpc::ServerBuilder& builder, Authorizer& authorizer, store::Store& store,
                 ingest::ConnectedAgents& agents, Controls controls) {
  builder.RegisterService(new QueryService({authorizer, store}, agents, controls));
  builder.RegisterService(new AdminService({authorizer, store}, std::move(controls)));
}

}  // namespace ranktap::rpc
