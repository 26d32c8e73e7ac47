#include <set>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/without_throwing.hpp"
#include "os/files.hpp"
#include "sources/recorded/recordings.hpp"
#include "sources/remote/remote_machine.hpp"
#include "system/fleet_parts.hpp"

namespace gpuscope {
namespace {

constexpr std::size_t largest_hosts_file = std::size_t{1} << 20;

Result<std::vector<std::string>> parse_hosts(std::string_view text, const std::string& path) {
  std::vector<std::string> addresses;
  std::set<std::string> seen;
  std::size_t number = 0;
  for (const auto line : split(text, text.find('\n') != std::string_view::npos ? '\n' : '\r')) {
    ++number;
    const auto entry = trim(line.substr(0, line.find('#')));
    if (entry.empty()) continue;
    const auto address =
        remote::Address::parse(remote::is_address(entry) ? std::string(entry) : formatted("ssh://{}", entry));
    if (!address) return bad_input("{}, line {}: {}", in_quotes(path), number, address.error().message);
    if (seen.insert(address->text).second) addresses.push_back(address->text);
  }
  if (addresses.empty()) return bad_input("{} names no host", in_quotes(path));
  return addresses;
}

Result<void> add_hosts(std::vector<FleetHost>& hosts, const std::string& source, const Options& options) {
  if (remote::is_address(source)) {
    return remote::Address::parse(source).map([&](const remote::Address& address) {
      hosts.push_back({address.name(), System(std::make_shared<const remote::RemoteMachine>(address), options)});
    });
  }
  for (const auto& file : files_of(source)) {
    if (!file) return failure(file.error());
    const Request all = Request::everything();
    for (Result<Machine>& machine : load_recording(*file, FieldSet(all.fields), all.lists)) {
      if (!machine) return failure(machine.error());
      std::string name = machine->host;
      hosts.push_back({std::move(name), System::of(std::move(*machine))});
    }
  }
  return {};
}

}  // namespace

Result<System> System::remote(const std::string& address, Options options) {
  return without_throwing([&] {
    return gpuscope::remote::Address::parse(address).map([&](const auto& parsed) {
      return System(std::make_shared<const gpuscope::remote::RemoteMachine>(parsed), options);
    });
  });
}

Result<std::vector<std::string>> read_hosts_file(const std::string& path) {
  return without_throwing([&] {
    return os::read_file(path, largest_hosts_file).and_then(to_utf8).and_then([&](const std::string& text) {
      return parse_hosts(text, path);
    });
  });
}

Result<std::vector<FleetHost>> fleet_hosts(std::span<const std::string> sources, const Options& options) {
  return without_throwing([&]() -> Result<std::vector<FleetHost>> {
    std::vector<FleetHost> hosts;
    for (const auto& source : sources) {
      if (const auto added = add_hosts(hosts, source, options); !added) return failure(added.error());
    }
    return hosts;
  });
}

}  // namespace gpuscope
