#include "server/ingest/service.h"

#include <grpcpp/server_builder.h>

#include <functional>
#include <optional>
#include <thread>

#include "absl/time/clock.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/wire/channel.h"
#include "ranktap/v1/ingest.grpc.pb.h"

namespace ranktap::ingest {
namespace {

// What the completion queue hands back. It keeps its session alive.
using Tag = std::function<void(bool ok)>;

struct Shared {
  Authorizer& authorizer;
  Committer& committer;
  ConnectedAgents& agents;
  // Raw, so that a message is measured before it is parsed.
  v1::Ingest::WithRawMethod_Deliver<v1::Ingest::Service> service;
  std::unique_ptr<grpc::ServerCompletionQueue> queue;
};

// One stream. Its reading side runs on one thread at a time: the queue's, then the committer's.
class Session final : public ConnectedAgents::Stream, public std::enable_shared_from_this<Session> {
 public:
  explicit Session(Shared& shared) : shared_(shared) {}

  static void AwaitNext(Shared& shared) {
    const auto session = std::make_shared<Session>(shared);
    shared.service.RequestDeliver(&session->context_, &session->stream_, shared.queue.get(),
                                  shared.queue.get(), session->Then(&Session::OnOpened));
  }

  void Tell(const v1::Receipt& receipt) override {
    const absl::MutexLock lock(&mutex_);
    if (ending_) return;
    if (!unsent_) unsent_.emplace();
    unsent_->MergeFrom(receipt);
    Flush();
  }

 private:
  Tag* Then(void (Session::*handler)(bool)) {
    return new Tag(std::bind_front(handler, shared_from_this()));
  }

  void OnOpened(bool ok) {
    if (!ok) return;
    AwaitNext(shared_);
    absl::StatusOr<Authorizer::Pass> pass = shared_.authorizer.Admit(context_, Authorizer::kSend);
    if (!pass.ok()) return End(pass.status());
    pass_.emplace(*std::move(pass));
    is_trusted_ = pass_->token().is_admin();
    Read();
  }

  void Read() { stream_.Read(&bytes_, Then(&Session::OnRead)); }

  void OnRead(bool ok) {
    if (!ok) return End(absl::OkStatus());
    if (const absl::Status status = pass_->Check(); !status.ok()) return End(status);
    v1::Delivery delivery;
    const absl::StatusOr<size_t> size = ParseWithin(kMostParsedBytes, bytes_, delivery);
    bytes_.Clear();
    if (!size.ok()) return End(size.status());
    if (const absl::Status status = sender_.Check(delivery); !status.ok()) return End(status);
    for (const v1::Heartbeat& heartbeat : delivery.heartbeats())
      unjoined_.push_back(heartbeat.node());
    if (is_trusted_) Join();
    const absl::Time now = absl::Now();
    if (delivery.job().has_start_time() && delivery.has_send_time()) {
      const absl::Duration age =
          FromProto(delivery.send_time()) - FromProto(delivery.job().start_time());
      *delivery.mutable_job()->mutable_start_time() =
          ToProto(now - std::max(age, absl::ZeroDuration()));
    }
    const uint64_t sequence = delivery.sequence();
    shared_.committer.Submit(
        {sender_.job(), std::move(delivery), now, pass_->scope().owner, sender_.ranks(), *size},
        std::bind_front(&Session::OnCommitted, shared_from_this(), sequence));
  }

  void OnCommitted(uint64_t sequence, const absl::Status& status) {
    if (!status.ok()) return End(status);
    is_trusted_ = true;
    Join();
    v1::Receipt receipt;
    receipt.set_sequence(sequence);
    Tell(receipt);
    Read();
  }

  void Join() {
    for (uint64_t node : std::exchange(unjoined_, {}))
      shared_.agents.Join(sender_.job(), node, shared_from_this());
  }

  void End(const absl::Status& status) {
    if (!status.ok()) Log("refused a stream", status);
    shared_.agents.Leave(sender_.job(), *this);
    pass_.reset();
    const absl::MutexLock lock(&mutex_);
    ending_ = status;
    Flush();
  }

  // gRPC takes one write at a time, and the end counts as one.
  void Flush() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (writing_ || (!unsent_ && !ending_)) return;
    writing_ = true;
    if (unsent_) {
      const grpc::Slice receipt(std::exchange(unsent_, std::nullopt)->SerializeAsString());
      stream_.Write(grpc::ByteBuffer(&receipt, 1), Then(&Session::OnWritten));
    } else {
      stream_.Finish(ToGrpc(*ending_), Then(&Session::OnFinished));
    }
  }

  void OnWritten(bool /*ok*/) {  // If it failed, so will the next read.
    const absl::MutexLock lock(&mutex_);
    writing_ = false;
    Flush();
  }

  void OnFinished(bool /*ok*/) {}

  Shared& shared_;
  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{&context_};
  DeliveryChecker sender_;
  std::optional<Authorizer::Pass> pass_;
  bool is_trusted_ = false;  // To speak for its job, and so to hear what that is told.
  std::vector<uint64_t> unjoined_;
  grpc::ByteBuffer bytes_;

  absl::Mutex mutex_;
  std::optional<v1::Receipt> unsent_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
};

class QueueService final : public Service {
 public:
  QueueService(grpc::ServerBuilder& builder, Authorizer& authorizer, Committer& committer,
               ConnectedAgents& agents)
      : shared_{authorizer, committer, agents, {}, builder.AddCompletionQueue()} {
    builder.RegisterService(&shared_.service);
  }

  void Start() override {
    Session::AwaitNext(shared_);
    std::thread([this] {
      void* tag = nullptr;
      for (bool ok = false; shared_.queue->Next(&tag, &ok);)
        (*std::unique_ptr<Tag>(static_cast<Tag*>(tag)))(ok);
    }).detach();
  }

 private:
  Shared shared_;
};

}  // namespace

Service& Service::AddTo(grpc::ServerBuilder& builder, Authorizer& authorizer, Committer& committer,
                        ConnectedAgents& agents) {
  return *new QueueService(builder, authorizer, committer, agents);
}

}  // namespace ranktap::ingest
