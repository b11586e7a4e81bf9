#include "server/http/connect.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"
#include "core/os/status.h"
#include "core/text/text.h"
#include "core/wire/channel.h"
#include "core/wire/json.h"

namespace ranktap::http {
namespace {

namespace pb = google::protobuf;

constexpr char kJson[] = "application/json";
constexpr char kProto[] = "application/proto";

// By gRPC code, as the protocol lays down.
constexpr int kHttpStatuses[] = {200, 499, 500, 400, 504, 404, 409, 403, 429,
                                 400, 409, 400, 501, 500, 503, 500, 401};

std::unique_ptr<pb::Message> NewMessage(const pb::Descriptor* type) {
  return std::unique_ptr<pb::Message>(
      pb::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

absl::Status Parse(const std::string& body, bool is_json, pb::Message& message) {
  if (!is_json) return ParseWithin(kMostParsedBytes, body, message).status();
  const auto status = pb::util::JsonStringToMessage(body.empty() ? "{}" : body, &message);
  return status.ok() ? absl::OkStatus() : absl::InvalidArgumentError(status.message().as_string());
}

absl::Duration PatienceOf(const Request& request) {
  constexpr absl::Duration kLongest = absl::Minutes(10);
  const auto header = request.headers.find("connect-timeout-ms");
  uint32_t milliseconds = 0;
  const bool is_given =
      header != request.headers.end() && absl::SimpleAtoi(header->second, &milliseconds);
  return is_given ? std::min(absl::Milliseconds(milliseconds), kLongest) : kLongest;
}

absl::StatusOr<std::string> Call(const std::shared_ptr<grpc::Channel>& channel,
                                 const std::string& token, const std::string& path,
                                 const Request& request, bool is_json) {
  const pb::MethodDescriptor* method = pb::DescriptorPool::generated_pool()->FindMethodByName(
      absl::StrReplaceAll(path.substr(1), {{"/", "."}}));
  if (method == nullptr) return absl::UnimplementedError(absl::StrCat("there is no method ", path));
  if (method->client_streaming() || method->server_streaming()) {
    return absl::UnimplementedError(absl::StrCat(path, " streams; call it over gRPC"));
  }
  const auto input = NewMessage(method->input_type());
  const auto output = NewMessage(method->output_type());
  RETURN_IF_ERROR(Parse(request.body, is_json, *input));

  grpc::ClientContext context;
  Authorize(token, context);
  context.set_deadline(absl::ToChronoTime(absl::Now() + PatienceOf(request)));
  grpc::CompletionQueue queue;
  grpc::Status status;
  const auto call = grpc::TemplatedGenericStub<pb::Message, pb::Message>(channel).PrepareUnaryCall(
      &context, path, *input, &queue);
  call->StartCall();
  call->Finish(output.get(), &status, &status);
  void* tag = nullptr;
  bool ok = false;
  while (queue.AsyncNext(&tag, &ok, absl::ToChronoTime(absl::Now() + absl::Milliseconds(100))) ==
         grpc::CompletionQueue::TIMEOUT) {
    if (request.is_dropped()) context.TryCancel();
  }
  RETURN_IF_ERROR(FromGrpc(status));
  return is_json ? JsonOf(*output) : output->SerializeAsString();
}

}  // namespace

Response CallMethod(const std::shared_ptr<grpc::Channel>& channel, const std::string& token,
                    const std::string& path, const Request& request) {
  // Insisting on these types also keeps out other origins' forms, which would carry our cookie.
  const auto type = request.headers.find("content-type");
  const auto has_type = [&](const char* wanted) {
    return type != request.headers.end() && absl::StartsWithIgnoreCase(type->second, wanted);
  };
  if (!has_type(kJson) && !has_type(kProto)) {
    return {415,
            {{"accept-post", absl::StrCat(kJson, ", ", kProto)}},
            absl::StrCat("Send Content-Type: ", kJson, ".\n")};
  }
  absl::StatusOr<std::string> body = Call(channel, token, path, request, has_type(kJson));
  if (!body.ok()) return ConnectError(body.status());
  return {200, {{"content-type", has_type(kJson) ? kJson : kProto}}, *std::move(body)};
}

Response ConnectError(const absl::Status& status) {
  pb::Struct error;
  auto& fields = *error.mutable_fields();
  fields["code"].set_string_value(
      absl::IsCancelled(status) ? "canceled"
                                : absl::AsciiStrToLower(absl::StatusCodeToString(status.code())));
  fields["message"].set_string_value(ValidUtf8(status.message()));
  return {kHttpStatuses[static_cast<int>(status.code())], {{"content-type", kJson}}, JsonOf(error)};
}

}  // namespace ranktap::http
