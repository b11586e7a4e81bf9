#include "server/rpc/service.h"

#include <grpcpp/server_builder.h>

#include "ranktap/v1/query.grpc.pb.h"
#include "server/export/formats.h"
#include "server/query/commands.h"
#include "server/query/queries.h"
#include "server/rpc/guarded_service.h"
#include "server/rpc/streams.h"
#include "server/rpc/tokens.h"

namespace ranktap::rpc {
namespace {

// Serves a method with an expression of `call` and `request`.
#define RANKTAP_ANSWER(Name, Response, purpose, ...)                                     \
  service.ServeRequest<v1::Name##Request, v1::Response>(                                 \
      #Name, Authorizer::purpose,                                                        \
      [&](Call<v1::Response>& call, [[maybe_unused]] const v1::Name##Request& request) { \
        return call.Finish(__VA_ARGS__);                                                 \
      })
// The same with the function of its name, which only reads the store.
#define RANKTAP_QUERY(Name, Response) \
  RANKTAP_ANSWER(Name, Response, kRead, query::Name(call.store, request))

absl::StatusOr<v1::Job> Delete(store::Store& store, const Controls& controls,
                               const v1::DeleteJobRequest& request) {
  controls.catch_up();  // It may have ended a moment ago.
  ASSIGN_OR_RETURN(v1::Job job, query::DeleteJob(store, request));
  controls.forget(job.id());
  return job;
}

void ServeStreams(GuardedService<v1::Query>& service, const Controls& controls) {
  service.ServeRequest<v1::ExportJobRequest, v1::ExportJobResponse>(
      "ExportJob", Authorizer::kRead, [](auto& call, const auto& request) {
        return ExportJob(call.store, request, [&](const auto& piece) { return call.Write(piece); });
      });
  service.ServeRequest<v1::WatchJobRequest, v1::WatchJobResponse>(
      "WatchJob", Authorizer::kRead, [](auto& call, const auto& request) {
        return WatchJob(
            call.store, request, [&](const auto& news) { return call.Write(news); },
            [&] { return call.HasLeft(); });
      });
  service.Serve<v1::ImportJobResponse>("ImportJob", Authorizer::kAct, [&](auto& call) {
    const auto response = ImportJob(
        call.store, [&](auto* piece) { return call.Read(*piece); }, [&] { return call.HasLeft(); });
    controls.after_import();
    return call.Finish(response);
  });
}

void ServeQueries(GuardedService<v1::Query>& service, ingest::ConnectedAgents& agents,
                  const Controls& controls) {
  RANKTAP_QUERY(ListJobs, ListJobsResponse);
  RANKTAP_QUERY(ListRanks, ListRanksResponse);
  RANKTAP_QUERY(ListNotices, ListNoticesResponse);
  RANKTAP_QUERY(ListRows, ListRowsResponse);
  RANKTAP_QUERY(GetTraffic, Traffic);
  RANKTAP_QUERY(GetMatrix, Matrix);
  RANKTAP_QUERY(GetScene, Scene);
  RANKTAP_QUERY(GetTimeline, Timeline);
  RANKTAP_QUERY(GetPulse, Pulse);
  RANKTAP_QUERY(ListEvents, ListEventsResponse);
  RANKTAP_QUERY(ListFindings, ListFindingsResponse);
  RANKTAP_QUERY(ListEfficiencies, ListEfficienciesResponse);
  RANKTAP_QUERY(ListInspections, ListInspectionsResponse);
  RANKTAP_QUERY(GetCallTree, CallTree);
  RANKTAP_QUERY(GetSeries, Series);
  RANKTAP_QUERY(CompareJobs, Comparison);
  RANKTAP_QUERY(GetScaling, Scaling);
  RANKTAP_ANSWER(GetJob, Job, kRead, query::FindJob(call.store, request.job()));
  RANKTAP_ANSWER(ListFormats, ListFormatsResponse, kRead, exporting::ListFormats());
  RANKTAP_ANSWER(LabelJob, Job, kAct, query::LabelJob(call.store, request));
  RANKTAP_ANSWER(DeleteJob, Job, kAct, Delete(call.store, controls, request));
  RANKTAP_ANSWER(RefreshJob, Job, kAct,
                 query::RefreshJob(call.store, agents, controls.catch_up, request));
  RANKTAP_ANSWER(InspectJob, Inspection, kAct, query::InspectJob(call.store, agents, request));
  RANKTAP_ANSWER(DetachJob, Job, kAct, query::DetachJob(call.store, agents, request));
  RANKTAP_ANSWER(MoveJob, Job, kAct,
                 query::MoveJob(call.store, agents, controls.move_on_peers, request));
}

v1::Collector ConnectionWith(const Controls& controls, const std::string& secret,
                             bool with_health) {
  v1::Collector connection = controls.describe();
  connection.set_token(secret);
  if (!with_health) connection.clear_health();
  return connection;
}

v1::Collector Describe(const Controls& controls, const Authorizer::Pass& pass,
                       const v1::GetCollectorRequest& request) {
  if (!request.at_once()) controls.catch_up();
  return ConnectionWith(controls, pass.secret(), pass.token().is_admin());
}

absl::StatusOr<v1::CreateTokenResponse> Create(store::Store& store, const Controls& controls,
                                               const v1::Token& caller,
                                               const v1::CreateTokenRequest& request) {
  ASSIGN_OR_RETURN(v1::CreateTokenResponse made, CreateToken(store, caller, request));
  *made.mutable_card() = ConnectionWith(controls, made.card().token(), false);
  return made;
}

void ServeAdmin(GuardedService<v1::Admin>& service, Authorizer& authorizer,
                const Controls& controls) {
  RANKTAP_ANSWER(GetCollector, Collector, kAct, Describe(controls, call.pass, request));
  RANKTAP_ANSWER(StopCollector, StopCollectorResponse, kAdminister,
                 (controls.stop(), v1::StopCollectorResponse()));
  RANKTAP_ANSWER(CreateToken, CreateTokenResponse, kAct,
                 Create(call.store, controls, call.pass.token(), request));
  RANKTAP_ANSWER(ListTokens, ListTokensResponse, kAct,
                 ListTokens(call.store, call.pass.token(), request));
  RANKTAP_ANSWER(DeleteToken, Token, kAct,
                 DeleteToken(call.store, call.pass.token(), authorizer, request));
}

#undef RANKTAP_QUERY
#undef RANKTAP_ANSWER

}  // namespace

void AddServices(grpc::ServerBuilder& builder, Authorizer& authorizer, store::Store& store,
                 ingest::ConnectedAgents& agents, Controls controls) {
  struct Services {
    Controls controls;
    GuardedService<v1::Query> query;
    GuardedService<v1::Admin> admin;
  };
  auto& all = *new Services{std::move(controls), {authorizer, store}, {authorizer, store}};
  ServeQueries(all.query, agents, all.controls);
  ServeStreams(all.query, all.controls);
  ServeAdmin(all.admin, authorizer, all.controls);
  builder.RegisterService(&all.query);
  builder.RegisterService(&all.admin);
}

}  // namespace ranktap::rpc
