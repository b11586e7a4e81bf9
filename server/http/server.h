// A small HTTP and HTTPS server, which gives every request to one handler. The home's collector
// (server/daemon/collector.cc) runs it with the handler of site.h.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace ranktap::http {

using Headers = std::map<std::string, std::string>;  // Names in lower case.

struct Request {
  std::string method;
  std::string target;
  Headers headers;
  std::string body;
  // Whether its client has hung up. It may be asked until the response has been sent.
  std::function<bool()> is_dropped = [] { return false; };
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  // If set, it gives what follows `body`, piece by piece, until one is empty. It may block. After a
  // failure the connection closes, so that the client knows that the body is not whole.
  std::function<absl::StatusOr<std::string>()> more;
};

// May block. Each request has a thread of its own, so that none waits for another.
using Handler = std::function<Response(const Request&)>;

struct Endpoint {
  std::string address;  // Numeric.
  int port = 0;         // Zero for any.
  // In PEM. With them it speaks HTTPS.
  std::string certificate;
  std::string key;
};

// Serves HTTP/1.1 until the process exits, and returns the port. Idle connections hold no thread.
absl::StatusOr<int> Serve(const Endpoint& endpoint, Handler handler);

}  // namespace ranktap::http
