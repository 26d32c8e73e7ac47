#include "sources/remote/address.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gpuscope::remote {
namespace {

constexpr std::string_view scheme_end = "://";
constexpr int serve_port = 9400;
constexpr int ssh_port = 22;
constexpr std::size_t longest_part = 255;

bool is_made_of(std::string_view text, std::string_view punctuation) {
  const auto is_allowed = [&](char c) {
    const bool is_alphanumeric = (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    return is_alphanumeric || punctuation.find(c) != std::string_view::npos;
  };
  return !text.empty() && text.size() <= longest_part && text.front() != '-' && std::ranges::all_of(text, is_allowed);
}

Result<void> parse_host_and_port(std::string_view text, Address& address) {
  const bool bracketed = text.starts_with('[') && text.find(']') != std::string_view::npos;
  const auto host_end = bracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  address.host = bracketed ? text.substr(1, host_end - 2) : text.substr(0, host_end);
  if (!is_made_of(address.host, bracketed ? ":." : "._-")) {
    return bad_input("a host has only letters, digits, '.', '_' and '-', and does not start with '-'");
  }
  if (host_end == text.size()) return {};
  const auto port = text[host_end] == ':' ? parse_integer(text.substr(host_end + 1)) : std::nullopt;
  if (!port || *port < 1 || *port > 65535) return bad_input("a port is a number from 1 to 65535");
  address.port = static_cast<int>(*port);
  return {};
}

Result<void> parse_parts(std::string_view text, Address& address) {
  const std::string scheme = lower(text.substr(0, text.find(scheme_end)));
  if (!is_address(text) || (scheme != "http" && scheme != "ssh")) {
    return bad_input("only http:// and ssh:// are read{}",
                     scheme == "https" ? "; for a private connection use ssh" : "");
  }
  address.scheme = scheme == "http" ? Address::Scheme::http : Address::Scheme::ssh;
  text.remove_prefix(scheme.size() + scheme_end.size());
  while (text.ends_with('/')) text.remove_suffix(1);
  const std::string_view path = text.substr(std::min(text.find('/'), text.size()));
  text.remove_suffix(path.size());

  if (address.scheme == Address::Scheme::http) {
    if (!path.empty() && !is_made_of(path, "/._-~%")) return bad_input("its path has characters that need escaping");
    address.path = path.ends_with("/snapshot") ? std::string(path) : formatted("{}/snapshot", path);
  } else if (!path.empty()) {
    return bad_input("an ssh address has no path");
  } else if (const auto at = text.rfind('@'); at != std::string_view::npos) {
    address.user = text.substr(0, at);
    text.remove_prefix(at + 1);
    if (!is_made_of(address.user, "._-@")) {
      return bad_input("a user has only letters, digits, '.', '_', '@' and '-', and does not start with '-'");
    }
  }
  return parse_host_and_port(text, address);
}

int default_port(Address::Scheme scheme) { return scheme == Address::Scheme::http ? serve_port : ssh_port; }

}  // namespace

Result<Address> Address::parse(std::string_view text) {
  Address address{.text = std::string(trim(text))};
  const auto parsed = parse_parts(address.text, address);
  if (!parsed) return bad_input("{} is no address of a host: {}", in_quotes(text), parsed.error().message);
  return address;
}

int Address::port_or_default() const { return port.value_or(default_port(scheme)); }

std::string Address::name() const {
  if (port_or_default() == default_port(scheme)) return host;
  return host.find(':') == std::string::npos ? formatted("{}:{}", host, *port) : formatted("[{}]:{}", host, *port);
}

bool is_address(std::string_view source) {
  const auto end = source.find(scheme_end);
  return end != std::string_view::npos && is_made_of(trim(source.substr(0, end)), "");
}

}  // namespace gpuscope::remote
