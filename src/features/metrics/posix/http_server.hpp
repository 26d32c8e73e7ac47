#pragma once

#include <functional>
#include <gpuscope/result.hpp>
#include <memory>
#include <span>

#include "os/deadline_thread.hpp"

namespace gpuscope::serve {

/// Cheap to copy, so that all the clients of one moment share one body.
struct Page {
  Page(unsigned code, std::string text, std::string_view media_type = "text/plain; charset=utf-8")
      : status(code), body(std::make_shared<const std::string>(std::move(text))), type(media_type) {}

  unsigned status;
  std::shared_ptr<const std::string> body;
  std::string_view type;
};

/// Answers GET and HEAD on the calling thread, and starts no other, so that its process can safely fork.
class HttpServer {
 public:
  using Handler = std::function<Page(std::string_view path)>;

  /// The address is HOST:PORT. From here on, the signals are caught for serve_until to report.
  [[nodiscard]] static Result<HttpServer> listen(const std::string& address, Handler handler,
                                                 std::span<const int> signals);
  /// As bound, so with the port that the system chose in place of 0.
  [[nodiscard]] std::string address() const;

  /// Serves until the descriptor (-1 is none) is readable, the deadline passes or a signal comes, which it returns.
  std::optional<int> serve_until(int descriptor, os::Deadline deadline);

 private:
  struct State;
  explicit HttpServer(std::shared_ptr<State> state) : state_(std::move(state)) {}
  std::shared_ptr<State> state_;
};

}  // namespace gpuscope::serve
