#include "features/top/posix/fleet_session.hpp"

#include <poll.h>
#include <unistd.h>

#include <gpuscope/fleet.hpp>

#include "features/top/fleet_view.hpp"
#include "features/top/posix/screen.hpp"

namespace gpuscope::top {
namespace {

Result<FleetSampler> start_sampler(std::span<const std::string> sources, Request request,
                                   std::chrono::nanoseconds interval, const Options& options) {
  const ScreenSignalsBlocked blocked;
  return FleetSampler::start(sources, std::move(request), interval, options);
}

}  // namespace

Result<void> run_fleet(std::span<const std::string> sources, Selection selection, std::chrono::nanoseconds interval,
                       const Options& options) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto opened = Screen::open();
  if (!opened) return failure(opened.error());
  const Screen& screen = **opened;
  const auto sampler = start_sampler(sources, request_for(std::move(selection)), interval, options);
  if (!sampler) return failure(sampler.error());

  FleetView view(interval);
  auto due = Clock::now();
  std::size_t awaited = sources.size();
  while (!view.quit()) {
    // A host's first answer is shown at once, and later ones at the next interval.
    const bool is_due = Clock::now() >= due;
    const std::size_t awaited_before = std::exchange(awaited, sampler->awaited());
    if (is_due) due = std::max(due + interval, Clock::now());
    if ((is_due && !view.paused()) || awaited < awaited_before) {
      Fleet fleet = sampler->latest();
      if (awaited == 0 && fleet.machines.empty() && awaited_before > 0) return failure(fleet.errors.front());
      view.record(std::move(fleet), is_due ? FleetView::Hosts::all : FleetView::Hosts::those_without_a_sample);
    }
    screen.show(view.draw(screen.size()));

    const auto wait = std::clamp<std::chrono::nanoseconds>(due - Clock::now(), 0s, awaited > 0 ? 100ms : 2000ms);
    pollfd keys{STDIN_FILENO, POLLIN, 0};
    poll(&keys, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(wait).count()));
    if ((keys.revents & (POLLHUP | POLLERR | POLLNVAL)) != 0) break;
    while (const auto key = screen.next_key()) view.press(*key);
  }
  return {};
}

}  // namespace gpuscope::top
