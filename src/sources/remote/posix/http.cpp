// Boost.Beast parses the answer. The socket is our own, so that the library starts no Asio threads in its host.
#include <netdb.h>
#include <sys/socket.h>

#include <utility>  // Boost 1.74 uses std::exchange without it.

// The same settings as the server's, since both are linked into the tool.
#define BOOST_ASIO_DISABLE_THREADS
#define BOOST_ASIO_DISABLE_CO_AWAIT
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "os/posix/descriptor.hpp"
#include "sources/remote/posix/waiting.hpp"

namespace gpuscope::remote {
namespace {

namespace http = boost::beast::http;

constexpr std::uint32_t longest_header = 16 * 1024;

using Endpoints = std::shared_ptr<addrinfo>;

Result<Endpoints> look_up(const Address& address, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const int error =
      getaddrinfo(address.host.c_str(), std::to_string(address.port_or_default()).c_str(), &hints, &found);
  if (error != 0) return failure(ErrorKind::system, "cannot find its address: " + lower(gai_strerror(error)));
  return Endpoints(found, freeaddrinfo);
}

// getaddrinfo has no timeout of its own.
Result<Endpoints> resolve(const Address& address, os::Deadline deadline) {
  if (auto numeric = look_up(address, AI_NUMERICHOST)) return numeric;
  return os::DeadlineThread().call("the name server", [address] { return look_up(address, 0); }, deadline);
}

Result<void> wait_for(const os::Descriptor& socket, short event, os::Deadline deadline) {
  pollfd descriptor{socket.number(), event, 0};
  return wait_until_ready({&descriptor, 1}, deadline);
}

Result<os::Descriptor> connect_to(const addrinfo& endpoint, os::Deadline deadline) {
  os::Descriptor socket(::socket(endpoint.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket) return system_failure("cannot make a socket", errno);
  if (connect(socket.number(), endpoint.ai_addr, endpoint.ai_addrlen) == 0) return socket;
  if (errno != EINPROGRESS) return system_failure("cannot connect", errno);
  if (const auto ready = wait_for(socket, POLLOUT, deadline); !ready) return failure(ready.error());
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.number(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return system_failure("cannot connect", error);
  return socket;
}

// An address that drops packets, as IPv6 often does, may use only half of the time that is left.
Result<os::Descriptor> connect_to_any(const Endpoints& endpoints, os::Deadline deadline) {
  const addrinfo* endpoint = endpoints.get();
  for (; endpoint->ai_next != nullptr; endpoint = endpoint->ai_next) {
    const auto now = std::chrono::steady_clock::now();
    if (auto socket = connect_to(*endpoint, now + (deadline - now) / 2)) return socket;
  }
  return connect_to(*endpoint, deadline);
}

// It is far smaller than a socket's buffer, so it goes at once.
Result<void> send_request(const os::Descriptor& socket, const Address& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  const std::string request =
      formatted("GET {} HTTP/1.1\r\nHost: {}:{}\r\nUser-Agent: gpuscope\r\nConnection: close\r\n\r\n", address.path,
                is_ipv6 ? '[' + address.host + ']' : address.host, address.port_or_default());
  if (send(socket.number(), request.data(), request.size(), MSG_NOSIGNAL) != std::ssize(request)) {
    return system_failure("cannot send the request", errno);
  }
  return {};
}

tl::unexpected<Error> malformed(const boost::system::error_code& error) {
  if (error == http::error::body_limit) return answer_too_large();
  if (error == http::error::partial_message) return failure(ErrorKind::system, "its answer is cut short");
  return failure(ErrorKind::system, formatted("its answer is not valid HTTP ({})", error.message()));
}

Result<HttpAnswer> receive_answer(const os::Descriptor& socket, os::Deadline deadline) {
  http::response_parser<http::string_body> parser;
  parser.header_limit(longest_header);
  parser.body_limit(largest_answer);
  std::string unparsed;
  std::vector<char> block(std::size_t{64} << 10);
  while (!parser.is_done()) {
    if (const auto ready = wait_for(socket, POLLIN, deadline); !ready) return failure(ready.error());
    const ssize_t size = recv(socket.number(), block.data(), block.size(), 0);
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (size < 0) return system_failure("cannot read its answer", errno);
    if (size == 0 && !parser.got_some())
      return failure(ErrorKind::system, "it closed the connection without an answer");
    boost::system::error_code error;
    if (size == 0) parser.put_eof(error);
    unparsed.append(block.data(), size);
    std::size_t used = 0;
    while (!error && used < unparsed.size() && !parser.is_done()) {
      used += parser.put(boost::asio::const_buffer(unparsed.data() + used, unparsed.size() - used), error);
    }
    unparsed.erase(0, used);
    if (error && error != http::error::need_more) return malformed(error);
    // Only a header, or a chunk's, is kept back for more.
    if (unparsed.size() > longest_header) return malformed(http::error::header_limit);
  }
  return HttpAnswer{parser.get().result_int(), std::move(parser.get().body())};
}

}  // namespace

Result<HttpAnswer> http_get(const Address& address, os::Deadline deadline) {
  const auto socket =
      resolve(address, deadline).and_then([&](const Endpoints& found) { return connect_to_any(found, deadline); });
  if (!socket) return failure(socket.error());
  return send_request(*socket, address).and_then([&] { return receive_answer(*socket, deadline); });
}

}  // namespace gpuscope::remote
