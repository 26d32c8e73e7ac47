#include "features/top/posix/session.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <csignal>
#include <gpuscope/sampler.hpp>
#include <mutex>
#include <thread>

#include "features/top/panels.hpp"
#include "features/top/posix/screen.hpp"
#include "os/posix/descriptor.hpp"

namespace gpuscope::top {
namespace {

/// Samples on a thread of its own, so that a driver that hangs never holds up a key. The thread is not waited for.
class Feed {
 public:
  struct News {
    Result<Machine> machine;
    std::vector<Holder> holders;
  };

  Feed(Sampler sampler, bool live) {
    // The thread inherits this mask, which leaves ncurses's handlers to the thread that draws.
    sigset_t for_ncurses;
    sigset_t before;
    sigemptyset(&for_ncurses);
    for (const int signal : {SIGWINCH, SIGTSTP}) sigaddset(&for_ncurses, signal);
    pthread_sigmask(SIG_BLOCK, &for_ncurses, &before);
    std::thread(sample_while_wanted, std::move(sampler), live, std::weak_ptr(box_)).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  /// Readable while there is news.
  [[nodiscard]] int bell() const { return box_->bell.number(); }

  [[nodiscard]] std::optional<News> take() const {
    const std::lock_guard lock(box_->mutex);
    eventfd_t rings = 0;
    eventfd_read(bell(), &rings);
    return std::exchange(box_->news, std::nullopt);
  }

 private:
  struct Box {
    std::mutex mutex;
    std::optional<News> news;
    os::Descriptor bell{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  };

  static void sample_while_wanted(Sampler sampler, bool live, const std::weak_ptr<Box>& address) {
    for (;; std::this_thread::sleep_until(sampler.due())) {
      News news{sampler.sample()};
      if (live) news.holders = holders().value_or(std::vector<Holder>());
      const auto box = address.lock();
      if (!box) return;
      const std::lock_guard lock(box->mutex);
      box->news = std::move(news);
      eventfd_write(box->bell.number(), 1);
    }
  }

  std::shared_ptr<Box> box_ = std::make_shared<Box>();
};

}  // namespace

Result<void> run(const System& system, Selection selection, std::chrono::nanoseconds interval) {
  const auto opened = Screen::open();
  if (!opened) return failure(opened.error());
  const Screen& screen = **opened;
  const Feed feed(Sampler(system, request_for(std::move(selection)), interval), system.is_live());
  Scene scene(interval);
  Controls controls;
  while (!controls.quit) {
    screen.show(draw(scene, controls, screen.size()));
    // A resize interrupts the wait. The limit is for one that came just before it.
    constexpr int longest_wait_ms = 2000;
    pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {feed.bell(), POLLIN, 0}};
    poll(sources, std::size(sources), longest_wait_ms);
    if ((sources[0].revents & (POLLHUP | POLLERR | POLLNVAL)) != 0) break;
    while (const auto key = screen.next_key()) controls.press(*key);

    auto news = feed.take();
    if (!news || (controls.paused && scene.machine())) continue;
    if (!news->machine && !scene.machine()) return failure(news->machine.error());
    scene.trouble = news->machine ? "" : news->machine.error().message;
    scene.holders = std::move(news->holders);
    if (news->machine) scene.record(std::move(*news->machine));
  }
  return {};
}

}  // namespace gpuscope::top
