// A gRPC service whose every method first lets its caller in, then parses the request if that will
// fit, and sees only the jobs that the caller may. service.cc gives the methods their answers.
//
// gRPC would parse a request before any code of ours ran. So each method is served as a stream of
// bytes, which is the same on the wire, and is how gRPC's own "streamed unary" methods work.
#pragma once

#include <grpcpp/support/method_handler.h>

#include <string>

#include "core/os/status.h"
#include "core/wire/channel.h"
#include "server/auth/authorizer.h"
#include "server/store/store.h"

namespace ranktap::rpc {

template <class Response>
class Call {
 public:
  using Stream = grpc::ServerReaderWriter<Response, grpc::ByteBuffer>;

  Call(grpc::ServerContext& context, Stream& stream, const Authorizer::Pass& pass,
       const store::Store& whole)
      : pass(pass),
        store(whole.Within(pass.scope(), [this] { return HasLeft(); })),
        context_(context),
        stream_(stream) {}
  Call(const Call&) = delete;

  // These are false once the call is over, and failure() may then say why.
  bool Read(google::protobuf::Message& request) {
    grpc::ByteBuffer bytes;
    if (HasEnded() || !stream_.Read(&bytes)) return false;
    refusal_ = ParseWithin(kMostParsedBytes, bytes, request).status();
    return refusal_.ok();
  }
  bool Write(const Response& response) { return !HasEnded() && stream_.Write(response); }
  bool HasLeft() const { return !refusal_.ok() || context_.IsCancelled() || HasEnded(); }

  absl::Status Finish(const absl::StatusOr<Response>& response) {
    if (response.ok()) stream_.WriteLast(*response, {});
    return response.status();
  }
  absl::Status failure() const { return HasEnded() ? pass.Check() : refusal_; }

  const Authorizer::Pass& pass;
  store::Store store;

 private:
  bool HasEnded() const { return absl::IsUnauthenticated(pass.Check()); }

  grpc::ServerContext& context_;
  Stream& stream_;
  absl::Status refusal_;
};

// `Generated` is such as v1::Query.
template <class Generated>
class GuardedService : public Generated::Service {
 public:
  GuardedService(Authorizer& authorizer, store::Store& store)
      : authorizer_(authorizer), store_(store) {}

  // `work` is given a Call, and returns its status.
  template <class Response, class Work>
  void Serve(const char* method, Authorizer::Purpose purpose, Work work) {
    using Stream = typename Call<Response>::Stream;
    const auto handle = [=, this](grpc::Service*, grpc::ServerContext* context, Stream* stream) {
      const absl::StatusOr<Authorizer::Pass> pass = authorizer_.Admit(*context, purpose);
      if (!pass.ok()) return ToGrpc(pass.status());
      Call<Response> call(*context, *stream, *pass, store_);
      const absl::Status status = work(call);
      return ToGrpc(status.ok() || call.failure().ok() ? status : call.failure());
    };
    const auto* service = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(
        Generated::service_full_name());
    this->MarkMethodStreamed(
        service->FindMethodByName(method)->index(),
        new grpc::internal::BidiStreamingHandler<grpc::Service, grpc::ByteBuffer, Response>(handle,
                                                                                            this));
  }

  // The same for a method with one request, which `work` is given too.
  template <class Request, class Response, class Work>
  void ServeRequest(const char* method, Authorizer::Purpose purpose, Work work) {
    Serve<Response>(method, purpose, [=](Call<Response>& call) {
      Request request;
      return call.Read(request) ? work(call, request)
                                : absl::InvalidArgumentError("no request was sent");
    });
  }

 private:
  Authorizer& authorizer_;
  store::Store& store_;
};

}  // namespace ranktap::rpc
