#include "core/delivery/stream.h"

#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "core/wire/channel.h"
#include "ranktap/v1/ingest.grpc.pb.h"

namespace ranktap {
namespace {

// Uses a completion queue of its own: the callback API would start a thread for every two cores.
class GrpcStream final : public Stream {
 public:
  GrpcStream(const v1::Collector& connection, const std::string& address,
             std::function<void()> wake)
      : wake_(std::move(wake)), stub_(v1::Ingest::NewStub(OpenChannel(connection, address))) {
    Authorize(connection.token(), context_);
    call_ = stub_->AsyncDeliver(&context_, &queue_, &started_);
    thread_ = std::thread([this] { Run(); });
  }

  ~GrpcStream() override {
    context_.TryCancel();
    thread_.join();
  }

  News Poll() override {
    const absl::MutexLock lock(&mutex_);
    return {std::exchange(news_.receipts, {}), news_.writable, news_.failure};
  }

  void Write(const v1::Delivery& delivery) override {
    const absl::MutexLock lock(&mutex_);
    if (std::exchange(news_.writable, false)) call_->Write(delivery, &written_);
  }

 private:
  void Run() {
    void* tag = nullptr;
    for (bool ok = false; queue_.Next(&tag, &ok); wake_()) Handle(tag, ok);
  }

  void Handle(const void* tag, bool ok) {
    const absl::MutexLock lock(&mutex_);
    if (tag == &status_) {
      news_.failure =
          status_.ok() ? absl::UnavailableError("the collector hung up") : FromGrpc(status_);
      queue_.Shutdown();
    } else if (tag == &written_) {
      news_.writable = ok && !ending_;
    } else if (!ok) {
      ending_ = true;
      news_.writable = false;
      call_->Finish(&status_, &status_);
    } else {
      if (tag == &started_) news_.writable = true;
      if (tag == &receipt_) news_.receipts.push_back(receipt_);
      call_->Read(&receipt_, &receipt_);
    }
  }

  const std::function<void()> wake_;
  const std::unique_ptr<v1::Ingest::Stub> stub_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::Delivery, v1::Receipt>> call_;
  // The addresses of these four are the queue's tags.
  char started_ = 0;
  char written_ = 0;
  v1::Receipt receipt_;
  grpc::Status status_;

  absl::Mutex mutex_;
  News news_ ABSL_GUARDED_BY(mutex_);
  bool ending_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<Stream> Stream::Open(const v1::Collector& connection, const std::string& address,
                                     std::function<void()> wake) {
  return std::make_unique<GrpcStream>(connection, address, std::move(wake));
}

}  // namespace ranktap
