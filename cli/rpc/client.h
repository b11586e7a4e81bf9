// The gRPC client through which commands call a collector's Query and Admin services. Most get
// theirs from daemon.h or archives.h.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "ranktap/v1/query.pb.h"

namespace grpc {
class Channel;
}

namespace ranktap::cli {

// A connection to a collector. Lists come whole, however many pages they take.
class Client {
 public:
  // Gives each of the connection file's addresses `patience` to answer.
  static absl::StatusOr<Client> Connect(const v1::Collector& connection, absl::Duration patience);

  Client(v1::Collector connection, std::shared_ptr<grpc::Channel> channel)
      : connection_(std::move(connection)), channel_(std::move(channel)) {}

  const v1::Collector& connection() const { return connection_; }

  // Calls fail after this long from now on.
  void set_timeout(absl::Duration timeout) { timeout_ = timeout; }

  // Also makes the collector take in what is in its journals.
  absl::StatusOr<v1::Collector> GetCollector() const;
  absl::Status StopCollector() const;
  absl::StatusOr<v1::CreateTokenResponse> CreateToken(const v1::CreateTokenRequest& request) const;
  absl::StatusOr<std::vector<v1::Token>> ListTokens() const;
  absl::StatusOr<v1::Token> DeleteToken(const std::string& id) const;

  absl::StatusOr<std::vector<v1::Job>> ListJobs(const std::string& run_id,
                                                const std::string& filter = "") const;
  absl::StatusOr<v1::Job> LabelJob(const v1::LabelJobRequest& request) const;
  absl::StatusOr<v1::Job> DeleteJob(const std::string& job) const;
  absl::StatusOr<v1::Comparison> CompareJobs(v1::CompareJobsRequest request) const;
  absl::StatusOr<v1::Scaling> GetScaling(const v1::GetScalingRequest& request) const;
  absl::StatusOr<v1::Job> GetJob(const std::string& job) const;
  absl::StatusOr<v1::Job> RefreshJob(const std::string& job) const;
  absl::StatusOr<v1::Job> MoveJob(const std::string& job, const v1::Collector& to) const;
  absl::StatusOr<v1::Job> DetachJob(const std::string& job) const;
  absl::StatusOr<std::vector<v1::Rank>> ListRanks(const std::string& job) const;
  // All pages, as one.
  absl::StatusOr<v1::ListRowsResponse> ListRows(const v1::ListRowsRequest& request) const;
  absl::StatusOr<std::vector<v1::Event>> ListEvents(const std::string& job) const;
  absl::StatusOr<std::vector<v1::Finding>> ListFindings(const std::string& job) const;
  absl::StatusOr<v1::ListEfficienciesResponse> ListEfficiencies(const std::string& job,
                                                                uint64_t epoch) const;
  absl::StatusOr<v1::Traffic> GetTraffic(const v1::GetTrafficRequest& request) const;
  absl::StatusOr<v1::Timeline> GetTimeline(const v1::GetTimelineRequest& request) const;
  absl::StatusOr<v1::Scene> GetScene(const std::string& job) const;
  absl::StatusOr<v1::Pulse> GetPulse(const v1::GetPulseRequest& request) const;
  absl::StatusOr<v1::Inspection> InspectJob(const std::string& job,
                                            const v1::Inspection& inspection) const;
  absl::StatusOr<std::vector<v1::Inspection>> ListInspections(const std::string& job) const;
  absl::StatusOr<v1::CallTree> GetCallTree(const v1::GetCallTreeRequest& request) const;
  absl::Status ExportJob(
      const v1::ExportJobRequest& request,
      const std::function<absl::Status(const v1::ExportJobResponse&)>& sink) const;
  // `produce` gives the file's bytes to the sink.
  using Sink = std::function<absl::Status(const std::string&)>;
  absl::StatusOr<v1::ImportJobResponse> ImportJob(
      const std::string& name, const std::function<absl::Status(const Sink&)>& produce) const;

 private:
  struct Caller;
  Caller call() const;

  v1::Collector connection_;
  std::shared_ptr<grpc::Channel> channel_;
  absl::Duration timeout_ = absl::Minutes(2);
};

}  // namespace ranktap::cli
