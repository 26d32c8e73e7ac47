#include "features/metrics/posix/http_server.hpp"

#include <deque>
#include <list>
#include <utility>  // Boost 1.74 uses std::exchange without it.

// One thread does everything, so Asio needs no locks, and makes no thread keys at the start of every command.
#define BOOST_ASIO_DISABLE_THREADS
#define BOOST_ASIO_DISABLE_CO_AWAIT
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>

#include "base/text.hpp"

namespace gpuscope::serve {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

constexpr std::size_t most_connections = 512;
constexpr std::uint32_t longest_header = 16 * 1024;
constexpr std::chrono::seconds longest_wait(10);  // For a whole request, and again for its response to be taken.

class Connection;
/// Those that have waited longest come first.
using Connections = std::list<Connection*>;

/// Lives for as long as a read or a write of its own is pending.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, const HttpServer::Handler& handler, Connections& all)
      : socket_(std::move(socket)), handler_(handler), all_(all), place_(all.insert(all.end(), this)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(); }

  void read_request() {
    response_ = {};
    body_.reset();
    parser_.emplace().header_limit(longest_header);
    restart_clock();
    http::async_read(socket_, buffer_, *parser_,
                     [self = shared_from_this()](error_code error, std::size_t) { self->respond(error); });
  }

  void close() {
    if (!socket_.is_open()) return;
    all_.erase(place_);
    error_code ignored;
    socket_.close(ignored);  // NOLINT(bugprone-unused-return-value): it is the same error.
  }

 private:
  void restart_clock() {
    all_.splice(all_.end(), all_, place_);
    timer_.expires_after(longest_wait);
    timer_.async_wait([weak = weak_from_this()](error_code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
  }

  [[nodiscard]] Page page_for(error_code error) const {
    if (error == http::error::header_limit || error == http::error::buffer_overflow) {
      return {431, formatted("the request's header is longer than {} bytes\n", longest_header)};
    }
    if (error) return {400, formatted("bad request: {}\n", error.message())};
    const auto& request = parser_->get();
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      return {405, "only GET and HEAD are served\n"};
    }
    const std::string_view target(request.target().data(), request.target().size());
    return handler_(target.substr(0, target.find('?')));
  }

  void respond(error_code error) {
    const bool is_bad_http = error.category() == make_error_code(http::error::bad_method).category();
    if (!socket_.is_open() || error == http::error::end_of_stream || (error && !is_bad_http)) return;
    const Page page = page_for(error);
    body_ = page.body;
    const auto& request = parser_->get();
    response_.result(page.status);
    response_.version(error ? 11 : request.version());
    response_.keep_alive(!error && request.keep_alive());
    response_.set(http::field::content_type, std::string(page.type));
    response_.set(http::field::allow, "GET, HEAD");
    response_.content_length(body_->size());
    if (request.method() != http::verb::head) response_.body() = {body_->data(), body_->size()};
    restart_clock();
    http::async_write(socket_, response_, [self = shared_from_this()](error_code failed, std::size_t) {
      if (failed || !self->socket_.is_open()) return;
      if (self->response_.keep_alive()) return self->read_request();
      self->socket_.shutdown(tcp::socket::shutdown_send, failed);  // NOLINT(bugprone-unused-return-value)
      self->discard_input();
    });
  }

  // To close with input unread would reset the connection, and the client could lose the response.
  void discard_input() {
    buffer_.clear();
    socket_.async_read_some(buffer_.prepare(4096), [self = shared_from_this()](error_code error, std::size_t) {
      if (!error) self->discard_input();
    });
  }

  tcp::socket socket_;
  asio::steady_timer timer_{socket_.get_executor()};
  const HttpServer::Handler& handler_;
  Connections& all_;
  Connections::iterator place_;
  boost::beast::flat_buffer buffer_{2 * std::size_t{longest_header}};
  std::optional<http::request_parser<http::empty_body>> parser_;
  std::shared_ptr<const std::string> body_;
  http::response<http::span_body<const char>> response_;
};

namespace {

Result<tcp::endpoint> endpoint_for(const std::string& address, asio::io_context& context) {
  const std::string_view text = trim(address);
  const auto colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_integer(text.substr(colon + 1));
  if (!port || *port < 0 || *port > 65535) {
    return bad_input("{} is not HOST:PORT, as in 127.0.0.1:9400, [::1]:9400 or :9400", in_quotes(address));
  }
  std::string_view host = colon == 0 ? "0.0.0.0" : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  error_code error;
  const auto found =
      tcp::resolver(context).resolve(std::string(host), std::to_string(*port), tcp::resolver::passive, error);
  if (error) return bad_input("cannot listen on {}: {}", in_quotes(address), error.message());
  return found.begin()->endpoint();
}

}  // namespace

struct HttpServer::State {
  Handler handler;
  Connections connections;  // Before the context, whose pending work owns them.
  asio::io_context context{1};
  tcp::acceptor acceptor{context};
  asio::steady_timer pause{context};
  asio::signal_set signals{context};
  std::deque<int> caught;

  void accept() {
    acceptor.async_accept([this](error_code error, tcp::socket socket) {
      // Idle and slow clients give way to new ones, so that they can never lock a scraper out.
      const bool full = connections.size() >= most_connections || error == asio::error::no_descriptors;
      if (full && !connections.empty()) {
        connections.front()->close();
      } else if (error) {
        pause.expires_after(std::chrono::milliseconds(100));
        return pause.async_wait([this](error_code) { accept(); });
      }
      if (!error) {
        socket.set_option(tcp::no_delay(true), error);  // NOLINT(bugprone-unused-return-value)
        std::make_shared<Connection>(std::move(socket), handler, connections)->read_request();
      }
      accept();
    });
  }

  void catch_signal() {
    signals.async_wait([this](error_code, int signal) {
      caught.push_back(signal);
      catch_signal();
    });
  }
};

Result<HttpServer> HttpServer::listen(const std::string& address, Handler handler, std::span<const int> signals) {
  auto state = std::make_shared<State>();
  state->handler = std::move(handler);
  const auto endpoint = endpoint_for(address, state->context);
  if (!endpoint) return failure(endpoint.error());
  try {
    state->acceptor = tcp::acceptor(state->context, *endpoint);
  } catch (const boost::system::system_error& refusal) {
    const bool taken = refusal.code() == asio::error::address_in_use;
    return failure(ErrorKind::system,
                   formatted("cannot listen on {}: {}{}", in_quotes(address), refusal.code().message(),
                             taken ? "; stop what has the port, or choose another with --listen" : ""));
  }
  for (const int signal : signals) state->signals.add(signal);
  state->accept();
  state->catch_signal();
  return HttpServer(std::move(state));
}

std::string HttpServer::address() const {
  const auto endpoint = state_->acceptor.local_endpoint();
  const std::string host = endpoint.address().to_string();
  return formatted("{}:{}", endpoint.address().is_v6() ? '[' + host + ']' : host, endpoint.port());
}

std::optional<int> HttpServer::serve_until(int descriptor, os::Deadline deadline) {
  // Shared, because the handlers of cancelled waits run after this call has returned.
  const auto woken = std::make_shared<bool>(false);
  const auto wake = [woken](error_code) { *woken = true; };
  asio::steady_timer timer(state_->context, deadline);
  timer.async_wait(wake);
  asio::posix::stream_descriptor input(state_->context);
  if (descriptor >= 0) {
    input.assign(descriptor);
    input.async_wait(asio::posix::stream_descriptor::wait_read, wake);
  }
  while (!*woken && state_->caught.empty()) state_->context.run_one();
  input.release();

  if (state_->caught.empty()) return std::nullopt;
  const int signal = state_->caught.front();
  state_->caught.pop_front();
  return signal;
}

}  // namespace gpuscope::serve
