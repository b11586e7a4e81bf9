#include "cli/rpc/client.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "core/config/home.h"
#include "core/os/headroom.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/channel.h"
#include "ranktap/v1/query.grpc.pb.h"

namespace ranktap::cli {
namespace {

using Admin = v1::Admin::Stub;
using Query = v1::Query::Stub;

template <class Request>
Request About(const std::string& job) {
  Request request;
  request.set_job(ValidUtf8(job));
  return request;
}

// Unlike WaitForConnected, this gives up at a refusal.
bool Answers(grpc::Channel& channel, absl::Duration patience) {
  const auto deadline = absl::ToChronoTime(absl::Now() + patience);
  for (;;) {
    const grpc_connectivity_state state = channel.GetState(true);
    if (state == GRPC_CHANNEL_READY) return true;
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || !channel.WaitForStateChange(state, deadline))
      return false;
  }
}

}  // namespace

struct Client::Caller {
  template <class Stub, class Request, class Response>
  absl::StatusOr<Response> operator()(grpc::Status (Stub::*method)(grpc::ClientContext*,
                                                                   const Request&, Response*),
                                      const Request& request) const {
    grpc::ClientContext context;
    Authorize(connection.token(), context);
    context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
    Stub stub(channel);
    Response response;
    const absl::Status status = FromGrpc((stub.*method)(&context, request, &response));
    if (absl::IsDeadlineExceeded(status))
      return absl::DeadlineExceededError(
          absl::StrCat("the collector on ", connection.host(), " did not answer in time"));
    RETURN_IF_ERROR(status);
    return response;
  }

  template <class Method, class Request>
  auto AllPages(Method method, Request request) const {
    auto all = (*this)(method, request);
    for (auto page = all; page.ok() && !page->next_page_token().empty();) {
      request.set_page_token(page->next_page_token());
      page = (*this)(method, request);
      if (!page.ok()) return page;
      all->MergeFrom(*page);
    }
    return all;
  }

  const v1::Collector& connection;
  const std::shared_ptr<grpc::Channel>& channel;
  absl::Duration timeout;
};

absl::StatusOr<Client> Client::Connect(const v1::Collector& connection, absl::Duration patience) {
  RETURN_IF_ERROR(CheckHeadroom(Needs::OfClient()));
  std::vector<std::string> addresses;
  for (Route& route : RoutesOf(connection)) {
    if (auto channel = OpenChannel(route.connection, route.address); Answers(*channel, patience))
      return Client(std::move(route.connection), std::move(channel));
    addresses.push_back(route.address);
  }
  return absl::UnavailableError(absl::StrCat("the collector on ", connection.host(), " (process ",
                                             connection.pid(), ") does not answer at ",
                                             absl::StrJoin(addresses, " or ")));
}

Client::Caller Client::call() const { return {connection_, channel_, timeout_}; }

absl::StatusOr<v1::Collector> Client::GetCollector() const {
  return call()(&Admin::GetCollector, v1::GetCollectorRequest());
}

absl::Status Client::StopCollector() const {
  return call()(&Admin::StopCollector, v1::StopCollectorRequest()).status();
}

absl::StatusOr<v1::CreateTokenResponse> Client::CreateToken(
    const v1::CreateTokenRequest& request) const {
  return call()(&Admin::CreateToken, request);
}

absl::StatusOr<std::vector<v1::Token>> Client::ListTokens() const {
  ASSIGN_OR_RETURN(const v1::ListTokensResponse all,
                   call().AllPages(&Admin::ListTokens, v1::ListTokensRequest()));
  return std::vector<v1::Token>(all.tokens().begin(), all.tokens().end());
}

absl::StatusOr<v1::Token> Client::DeleteToken(const std::string& id) const {
  v1::DeleteTokenRequest request;
  request.set_id(ValidUtf8(id));
  return call()(&Admin::DeleteToken, request);
}

absl::StatusOr<std::vector<v1::Job>> Client::ListJobs(const std::string& run_id,
                                                      const std::string& filter) const {
  v1::ListJobsRequest request;
  request.set_filter(ValidUtf8(filter));
  request.set_run_id(run_id);
  ASSIGN_OR_RETURN(const v1::ListJobsResponse all, call().AllPages(&Query::ListJobs, request));
  return std::vector<v1::Job>(all.jobs().begin(), all.jobs().end());
}

absl::StatusOr<v1::Job> Client::GetJob(const std::string& job) const {
  return call()(&Query::GetJob, About<v1::GetJobRequest>(job));
}

absl::StatusOr<v1::Job> Client::RefreshJob(const std::string& job) const {
  auto request = About<v1::RefreshJobRequest>(job);
  return call()(&Query::RefreshJob, request);
}

absl::StatusOr<v1::Job> Client::MoveJob(const std::string& job, const v1::Collector& to) const {
  auto request = About<v1::MoveJobRequest>(job);
  *request.mutable_to() = to;
  return call()(&Query::MoveJob, request);
}

absl::StatusOr<v1::Job> Client::DetachJob(const std::string& job) const {
  return call()(&Query::DetachJob, About<v1::DetachJobRequest>(job));
}

absl::StatusOr<std::vector<v1::Rank>> Client::ListRanks(const std::string& job) const {
  auto request = About<v1::ListRanksRequest>(job);
  ASSIGN_OR_RETURN(const v1::ListRanksResponse all, call().AllPages(&Query::ListRanks, request));
  return std::vector<v1::Rank>(all.ranks().begin(), all.ranks().end());
}

absl::StatusOr<v1::ListRowsResponse> Client::ListRows(const v1::ListRowsRequest& request) const {
  return call().AllPages(&Query::ListRows, request);
}

absl::StatusOr<std::vector<v1::Event>> Client::ListEvents(const std::string& job) const {
  auto request = About<v1::ListEventsRequest>(job);
  ASSIGN_OR_RETURN(const v1::ListEventsResponse all, call().AllPages(&Query::ListEvents, request));
  return std::vector<v1::Event>(all.events().begin(), all.events().end());
}

absl::StatusOr<std::vector<v1::Finding>> Client::ListFindings(const std::string& job) const {
  auto request = About<v1::ListFindingsRequest>(job);
  ASSIGN_OR_RETURN(const v1::ListFindingsResponse all,
                   call().AllPages(&Query::ListFindings, request));
  return std::vector<v1::Finding>(all.findings().begin(), all.findings().end());
}

absl::StatusOr<v1::ListEfficienciesResponse> Client::ListEfficiencies(const std::string& job,
                                                                      uint64_t epoch) const {
  auto request = About<v1::ListEfficienciesRequest>(job);
  request.set_epoch(epoch);
  return call().AllPages(&Query::ListEfficiencies, request);
}

absl::StatusOr<v1::Traffic> Client::GetTraffic(const v1::GetTrafficRequest& request) const {
  return call()(&Query::GetTraffic, request);
}

absl::StatusOr<v1::Timeline> Client::GetTimeline(const v1::GetTimelineRequest& request) const {
  return call()(&Query::GetTimeline, request);
}

absl::StatusOr<v1::Scene> Client::GetScene(const std::string& job) const {
  return call()(&Query::GetScene, About<v1::GetSceneRequest>(job));
}

absl::StatusOr<v1::Pulse> Client::GetPulse(const v1::GetPulseRequest& request) const {
  return call()(&Query::GetPulse, request);
}

absl::StatusOr<v1::Inspection> Client::InspectJob(const std::string& job,
                                                  const v1::Inspection& inspection) const {
  auto request = About<v1::InspectJobRequest>(job);
  *request.mutable_inspection() = inspection;
  return call()(&Query::InspectJob, request);
}

absl::StatusOr<std::vector<v1::Inspection>> Client::ListInspections(const std::string& job) const {
  ASSIGN_OR_RETURN(
      const v1::ListInspectionsResponse all,
      call().AllPages(&Query::ListInspections, About<v1::ListInspectionsRequest>(job)));
  return std::vector<v1::Inspection>(all.inspections().begin(), all.inspections().end());
}

absl::StatusOr<v1::CallTree> Client::GetCallTree(const v1::GetCallTreeRequest& request) const {
  return call()(&Query::GetCallTree, request);
}

absl::StatusOr<v1::Job> Client::LabelJob(const v1::LabelJobRequest& request) const {
  return call()(&Query::LabelJob, request);
}

absl::StatusOr<v1::Job> Client::DeleteJob(const std::string& job) const {
  return call()(&Query::DeleteJob, About<v1::DeleteJobRequest>(job));
}

// Only the changes add up from page to page.
absl::StatusOr<v1::Comparison> Client::CompareJobs(v1::CompareJobsRequest request) const {
  ASSIGN_OR_RETURN(v1::Comparison all, call()(&Query::CompareJobs, request));
  while (!all.next_page_token().empty()) {
    request.set_page_token(all.next_page_token());
    ASSIGN_OR_RETURN(const v1::Comparison page, call()(&Query::CompareJobs, request));
    all.mutable_changes()->MergeFrom(page.changes());
    all.set_next_page_token(page.next_page_token());
  }
  return all;
}

absl::StatusOr<v1::Scaling> Client::GetScaling(const v1::GetScalingRequest& request) const {
  return call()(&Query::GetScaling, request);
}

absl::Status Client::ExportJob(
    const v1::ExportJobRequest& request,
    const std::function<absl::Status(const v1::ExportJobResponse&)>& sink) const {
  grpc::ClientContext context;
  Authorize(connection_.token(), context);
  Query stub(channel_);
  const auto reader = stub.ExportJob(&context, request);
  absl::Status status;
  for (v1::ExportJobResponse piece; status.ok() && reader->Read(&piece);) status = sink(piece);
  if (!status.ok()) context.TryCancel();
  status.Update(FromGrpc(reader->Finish()));
  return status;
}

absl::StatusOr<v1::ImportJobResponse> Client::ImportJob(
    const std::string& name, const std::function<absl::Status(const Sink&)>& produce) const {
  grpc::ClientContext context;
  Authorize(connection_.token(), context);
  Query stub(channel_);
  v1::ImportJobResponse response;
  const auto writer = stub.ImportJob(&context, &response);
  v1::ImportJobRequest piece;
  piece.set_name(ValidUtf8(name));
  bool is_heard = writer->Write(piece);
  absl::Status status = produce([&](const std::string& data) {
    piece.Clear();
    piece.set_data(data);
    return (is_heard = writer->Write(piece)) ? absl::OkStatus() : absl::CancelledError();
  });
  // If the collector has hung up, it is the one that knows why.
  if (!is_heard) status = absl::OkStatus();
  status.ok() ? void(writer->WritesDone()) : context.TryCancel();
  status.Update(FromGrpc(writer->Finish()));
  RETURN_IF_ERROR(status);
  return response;
}

}  // namespace ranktap::cli
