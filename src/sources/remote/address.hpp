#pragma once

#include <gpuscope/result.hpp>
#include <optional>
#include <string_view>

// Machines that are live and elsewhere.
namespace gpuscope::remote {

/// http://HOST[:PORT][/PATH] or ssh://[USER@]HOST[:PORT]. Each part holds only characters that mean nothing to a shell,
/// to ssh's options or to HTTP's framing.
struct Address {
  enum class Scheme { http, ssh };
  Scheme scheme = Scheme::ssh;
  std::string user;
  std::string host;  ///< An IPv6 address has no brackets here
  std::optional<int> port;
  std::string path;  ///< Of the snapshot, over HTTP
  std::string text;  ///< As it was given

  [[nodiscard]] static Result<Address> parse(std::string_view text);
  /// What rows call it: the host, with the port if one was given that is not the usual one.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] int port_or_default() const;
};

/// Whether a source starts with a scheme, and so is no file.
[[nodiscard]] bool is_address(std::string_view source);

}  // namespace gpuscope::remote
