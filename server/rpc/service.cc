#include "server/rpc/service.h"

#include <grpcpp/server_builder.h>

#include "core/channel.h"
#include "core/status.h"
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
class Door {
 public:
  Door(Gate& gate, store::Store& store) : gate_(gate), store_(store) {}

  template <class Work>
  grpc::Status Enter(const ServerContext* context, Gate::Purpose purpose, Work work) const {
    const absl::StatusOr<Gate::Pass> pass = gate_.Admit(*context, purpose);
    if (!pass.ok()) return ToGrpc(pass.status());
    store::Store store = store_.Within(pass->scope());
    return ToGrpc(work(store, *pass));
  }

  template <class Response, class Work>
  grpc::Status Answer(const ServerContext* context, Gate::Purpose purpose, Response* response,
                      Work work) const {
    return Enter(context, purpose,
                 [&](store::Store& store, const Gate::Pass& pass) -> absl::Status {
                   ASSIGN_OR_RETURN(*response, absl::StatusOr<Response>(work(store, pass)));
                   return absl::OkStatus();
                 });
  }

  Gate& gate() const { return gate_; }

 private:
  Gate& gate_;
  store::Store& store_;
};

// Overrides a method with an expression of `store`, `pass` and `request`.
#define RANKTAP_ANSWER(Name, Response, purpose, ...)                                           \
  grpc::Status Name(ServerContext* context, const v1::Name##Request* asked,                    \
                    v1::Response* response) override {                                         \
    [[maybe_unused]] const v1::Name##Request& request = *asked;                                \
    return door_.Answer(context, Gate::purpose, response,                                      \
                        [&]([[maybe_unused]] store::Store& store,                              \
                            [[maybe_unused]] const Gate::Pass& pass) { return __VA_ARGS__; }); \
  }
// The same with the function of its name, which only reads the store.
#define RANKTAP_QUERY(Name, Response) \
  RANKTAP_ANSWER(Name, Response, kRead, query::Name(store, request))

class QueryService final : public v1::Query::Service {
 public:
  QueryService(Door door, ingest::Hub& hub, Controls controls)
      : door_(door), hub_(hub), controls_(std::move(controls)) {}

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
  RANKTAP_ANSWER(RefreshJob, Job, kAct, query::RefreshJob(store, hub_, request))
  RANKTAP_ANSWER(InspectJob, Inspection, kAct, query::InspectJob(store, hub_, request))
  RANKTAP_ANSWER(MoveJob, Job, kAct, query::MoveJob(store, hub_, request))

  grpc::Status ExportJob(ServerContext* context, const v1::ExportJobRequest* request,
                         grpc::ServerWriter<v1::ExportJobResponse>* writer) override {
    return door_.Enter(context, Gate::kRead, [&](store::Store& store, const Gate::Pass& pass) {
      const absl::Status status = rpc::ExportJob(store, *request, [&](const auto& piece) {
        return !HasEnded(pass) && writer->Write(piece);
      });
      return HasEnded(pass) ? pass.Check() : status;
    });
  }

  grpc::Status WatchJob(ServerContext* context, const v1::WatchJobRequest* request,
                        grpc::ServerWriter<v1::WatchJobResponse>* writer) override {
    return door_.Enter(context, Gate::kRead, [&](store::Store& store, const Gate::Pass& pass) {
      const absl::Status status = rpc::WatchJob(
          store, *request, [&](const auto& news) { return writer->Write(news); },
          [&] { return context->IsCancelled() || HasEnded(pass); });
      return HasEnded(pass) ? pass.Check() : status;
    });
  }

  grpc::Status ImportJob(ServerContext* context, grpc::ServerReader<v1::ImportJobRequest>* reader,
                         v1::ImportJobResponse* response) override {
    return door_.Answer(
        context, Gate::kAct, response, [&](store::Store& store, const Gate::Pass& pass) {
          return rpc::ImportJob(
              store, [&](auto* piece) { return !HasEnded(pass) && reader->Read(piece); },
              [&] { return context->IsCancelled() || HasEnded(pass); });
        });
  }

 private:
  static bool HasEnded(const Gate::Pass& pass) { return absl::IsUnauthenticated(pass.Check()); }

  absl::StatusOr<v1::Job> Delete(store::Store& store, const v1::DeleteJobRequest& request) const {
    ASSIGN_OR_RETURN(v1::Job job, query::DeleteJob(store, request));
    controls_.forget(job.id());
    return job;
  }

  const Door door_;
  ingest::Hub& hub_;
  const Controls controls_;
};

class AdminService final : public v1::Admin::Service {
 public:
  AdminService(Door door, Controls controls) : door_(door), controls_(std::move(controls)) {}

  RANKTAP_ANSWER(GetCollector, Collector, kAct, Describe(pass, request))
  RANKTAP_ANSWER(StopCollector, StopCollectorResponse, kAdminister, Stop())
  RANKTAP_ANSWER(CreateToken, CreateTokenResponse, kAct, Create(store, pass.token(), request))
  RANKTAP_ANSWER(ListTokens, ListTokensResponse, kAct,
                 rpc::ListTokens(store, pass.token(), request))
  RANKTAP_ANSWER(DeleteToken, Token, kAct,
                 rpc::DeleteToken(store, pass.token(), door_.gate(), request))

 private:
  v1::Collector CardWith(const std::string& secret, bool with_health) const {
    v1::Collector card = controls_.describe();
    card.set_token(secret);
    if (!with_health) card.clear_health();
    return card;
  }

  v1::Collector Describe(const Gate::Pass& pass, const v1::GetCollectorRequest& request) const {
    if (!request.at_once()) controls_.catch_up();
    return CardWith(pass.secret(), pass.token().is_admin());
  }

  v1::StopCollectorResponse Stop() const {
    controls_.stop();
    return {};
  }

  absl::StatusOr<v1::CreateTokenResponse> Create(store::Store& store, const v1::Token& caller,
                                                 const v1::CreateTokenRequest& request) const {
    ASSIGN_OR_RETURN(v1::CreateTokenResponse made, rpc::CreateToken(store, caller, request));
    *made.mutable_card() = CardWith(made.card().token(), false);
    return made;
  }

  const Door door_;
  const Controls controls_;
};

#undef RANKTAP_QUERY
#undef RANKTAP_ANSWER

}  // namespace

void AddServices(grpc::ServerBuilder& builder, Gate& gate, store::Store& store, ingest::Hub& hub,
                 Controls controls) {
  builder.RegisterService(new QueryService({gate, store}, hub, controls));
  builder.RegisterService(new AdminService({gate, store}, std::move(controls)));
}

}  // namespace ranktap::rpc
