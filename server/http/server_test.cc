#include "server/http/server.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <atomic>
#include <thread>

#include "absl/strings/str_cat.h"
#include "core/os/descriptor.h"
#include "core/os/system.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace ranktap::http {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

std::atomic<int> slow_requests = 0;

// Answers /slow once it is dropped, /pieces in chunks, /failing with one chunk and then an error,
// and all else with an echo.
Response Answer(const Request& request) {
  Response response;
  response.body = absl::StrCat(request.method, " ", request.target, " ", request.body);
  if (const auto name = request.headers.find("x-name"); name != request.headers.end())
    response.body += name->second;
  if (request.target == "/pieces")
    response.more = [left = std::string("b")]() mutable { return std::exchange(left, ""); };
  if (request.target == "/failing")
    response.more = []() -> absl::StatusOr<std::string> { return absl::InternalError(""); };
  if (request.target == "/slow") {
    ++slow_requests;
    while (!request.is_dropped()) std::this_thread::yield();
    --slow_requests;
  }
  return response;
}

Descriptor Send(const std::string& start, const std::string& rest = "\r\n") {
  static const int kPort = Serve({"127.0.0.1", 0}, Answer).value();
  Descriptor connection(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address{AF_INET, htons(kPort), {htonl(INADDR_LOOPBACK)}};
  EXPECT_EQ(connect(*connection, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
  EXPECT_TRUE(WriteAll(*connection, start + " HTTP/1.1\r\nConnection: close\r\n" + rest, "").ok());
  return connection;
}

// All that the server sends before it hangs up.
std::string Exchange(const std::string& start, const std::string& rest = "\r\n") {
  return ReadAll(*Send(start, rest), "").value_or("");
}

TEST(Server, SlowRequestsHoldUpNoOtherAndLearnThatTheyWereDropped) {
  std::vector<Descriptor> slow(12);
  for (Descriptor& each : slow) each = Send("GET /slow");
  while (slow_requests < std::ssize(slow)) std::this_thread::yield();
  EXPECT_THAT(Exchange("GET /quick"), EndsWith("GET /quick "));
  slow.clear();
  while (slow_requests > 0) std::this_thread::yield();
}

TEST(Server, HandsOverTheRequestWithItsHeadersInLowerCase) {
  EXPECT_THAT(Exchange("POST /a?b", "X-Name: ada\r\nContent-Length: 3\r\n\r\nhi "),
              EndsWith("\r\n\r\nPOST /a?b hi ada"));
}

TEST(Server, AnswersHeadWithTheLengthAlone) {
  const std::string answer = Exchange("HEAD /");
  EXPECT_THAT(answer, HasSubstr("Content-Length: 7\r\n"));
  EXPECT_THAT(answer, EndsWith("\r\n\r\n"));
}

TEST(Server, ABodyThatFailsHalfWayLacksItsLastChunk) {
  EXPECT_THAT(Exchange("GET /pieces"), EndsWith("GET /pieces \r\n1\r\nb\r\n0\r\n\r\n"));
  EXPECT_THAT(Exchange("GET /failing"), EndsWith("GET /failing \r\n"));
}

TEST(Server, HangsUpOnABodyOverItsLimit) {
  EXPECT_EQ(Exchange("POST /", "Content-Length: 2000000\r\n\r\n"), "");
}

}  // namespace
}  // namespace ranktap::http
