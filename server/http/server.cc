#include "server/http/server.h"

#include <poll.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
#include <chrono>
#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace ranktap::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using asio::use_awaitable;
using asio::ip::tcp;

constexpr auto kTimeout = std::chrono::seconds(60);
constexpr int kMostRequests = 512;

struct Server {
  Handler handler;
  asio::io_context network{1};
  int requests = 0;  // Under way.
  tcp::acceptor acceptor{network};
  std::optional<asio::ssl::context> tls;
};

class Counted {
 public:
  explicit Counted(int& count) : count_(++count) {}
  Counted(const Counted&) = delete;
  ~Counted() { --count_; }

 private:
  int& count_;
};

asio::awaitable<Response> Handle(Server& server, int socket,
                                 beast::http::request<beast::http::string_body> message) {
  Request request{std::string(message.method_string()),
                  std::string(message.target()),
                  {},
                  std::move(message.body())};
  for (const auto& field : message) {
    request.headers[absl::AsciiStrToLower(std::string(field.name_string()))] =
        std::string(field.value());
  }
  request.is_dropped = [socket] {
    pollfd hung_up = {socket, POLLRDHUP};
    return poll(&hung_up, 1, 0) > 0;
  };
  co_return server.handler(request);
}

asio::awaitable<std::string> NextPiece(const Response& response) {
  absl::StatusOr<std::string> piece = response.more();
  if (!piece.ok()) throw boost::system::system_error(asio::error::connection_aborted);
  co_return *std::move(piece);
}

template <class Stream>
asio::awaitable<void> WriteInChunks(asio::thread_pool& worker, Stream& stream, Response& response) {
  for (std::string piece = std::move(response.body); !piece.empty();) {
    beast::get_lowest_layer(stream).expires_after(kTimeout);
    co_await asio::async_write(stream, beast::http::make_chunk(asio::buffer(piece)), use_awaitable);
    piece = co_await asio::co_spawn(worker, NextPiece(response), use_awaitable);
  }
  beast::get_lowest_layer(stream).expires_after(kTimeout);
  co_await asio::async_write(stream, beast::http::make_chunk_last(), use_awaitable);
}

// Any failure throws, which closes the connection.
template <class Stream>
asio::awaitable<void> Converse(Server& server, Stream& stream) {
  beast::flat_buffer buffer;
  for (bool keep_alive = true; keep_alive;) {
    beast::http::request_parser<beast::http::string_body> parser;
    parser.header_limit(64 << 10);  // Every server on localhost shares one jar of cookies.
    parser.body_limit(1 << 20);
    beast::get_lowest_layer(stream).expires_after(kTimeout);
    co_await beast::http::async_read(stream, buffer, parser, use_awaitable);
    keep_alive = parser.keep_alive();
    const bool wants_body = parser.get().method() != beast::http::verb::head;
    if (server.requests == kMostRequests) co_return;
    const Counted counted(server.requests);
    asio::thread_pool worker(1);
    const int socket = beast::get_lowest_layer(stream).socket().native_handle();
    Response response =
        co_await asio::co_spawn(worker, Handle(server, socket, parser.release()), use_awaitable);

    if (server.tls && response.headers.contains("set-cookie"))
      response.headers["set-cookie"] += "; Secure";
    beast::http::response<beast::http::string_body> message;
    message.result(response.status);
    for (const auto& [name, value] : response.headers) message.set(name, value);
    message.keep_alive(keep_alive);
    beast::get_lowest_layer(stream).expires_after(kTimeout);
    if (response.more) {
      message.chunked(true);
      beast::http::response_serializer<beast::http::string_body> head(message);
      co_await beast::http::async_write_header(stream, head, use_awaitable);
      if (wants_body) co_await WriteInChunks(worker, stream, response);
    } else {
      message.content_length(response.body.size());
      if (wants_body) message.body() = std::move(response.body);
      co_await beast::http::async_write(stream, message, use_awaitable);
    }
  }
}

asio::awaitable<void> Connection(Server& server, beast::tcp_stream stream) {
  stream.socket().set_option(tcp::no_delay(true));
  if (!server.tls) co_return co_await Converse(server, stream);
  stream.expires_after(kTimeout);
  asio::ssl::stream<beast::tcp_stream> secure(std::move(stream), *server.tls);
  co_await secure.async_handshake(asio::ssl::stream_base::server, use_awaitable);
  co_await Converse(server, secure);
}

asio::awaitable<void> Accept(Server& server) {
  for (;;) {
    beast::error_code error;
    tcp::socket socket =
        co_await server.acceptor.async_accept(asio::redirect_error(use_awaitable, error));
    if (error) {  // Out of descriptors, most likely.
      asio::steady_timer pause(server.network, std::chrono::milliseconds(100));
      co_await pause.async_wait(use_awaitable);
    } else {
      asio::co_spawn(server.network, Connection(server, beast::tcp_stream(std::move(socket))),
                     asio::detached);
    }
  }
}

}  // namespace

absl::StatusOr<int> Serve(const Endpoint& endpoint, Handler handler) try {
  auto server = std::make_unique<Server>();
  server->handler = std::move(handler);
  server->acceptor = tcp::acceptor(server->network, {asio::ip::make_address(endpoint.address),
                                                     static_cast<uint16_t>(endpoint.port)});
  if (!endpoint.key.empty()) {
    server->tls.emplace(asio::ssl::context::tls_server);
    server->tls->use_certificate_chain(asio::buffer(endpoint.certificate));
    server->tls->use_private_key(asio::buffer(endpoint.key), asio::ssl::context::pem);
  }
  const int port = server->acceptor.local_endpoint().port();
  asio::co_spawn(server->network, Accept(*server), asio::detached);
  std::thread([server = std::move(server)] { server->network.run(); }).detach();
  return port;
} catch (const boost::system::system_error& error) {
  return absl::UnavailableError(absl::StrCat("cannot listen on ", endpoint.address, ":",
                                             endpoint.port, ": ", error.code().message()));
}

}  // namespace ranktap::http
