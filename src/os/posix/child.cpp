#include "os/child.hpp"

#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "base/text.hpp"
#include "os/posix/fork.hpp"

namespace gpuscope::os {
namespace {

// No answer holds this byte, so it tells a whole answer from a crash without waiting for the child's slow exit.
constexpr char end_of_answer = '\0';

int milliseconds_until(Deadline deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, 60'000));
}

// A process stuck in the driver ignores even SIGKILL, so the wait for it happens aside.
void reap_later(pid_t child) {
  std::thread([child] { waitpid(child, nullptr, 0); }).detach();
}

}  // namespace

Result<std::string> run_in_child(const std::function<std::string()>& probe, Deadline deadline) {
  const auto forked =
      fork_child([&](const Descriptor& pipe) { static_cast<void>(pipe.write_all(probe() + end_of_answer)); });
  if (!forked) return failure(forked.error());
  const auto& [child, input] = *forked;

  std::string answer;
  while (!answer.ends_with(end_of_answer)) {
    pollfd ready{input.number(), POLLIN, 0};
    if (poll(&ready, 1, milliseconds_until(deadline)) <= 0) {
      if (std::chrono::steady_clock::now() < deadline) continue;
      kill(child, SIGKILL);
      reap_later(child);
      return failure(ErrorKind::timed_out, "it did not answer in time");
    }
    char block[4096];
    const ssize_t size = read(input.number(), block, sizeof block);
    if (size > 0) answer.append(block, size);
    if (size == 0) {
      int status = 0;
      waitpid(child, &status, 0);
      return failure(ErrorKind::driver_failed,
                     formatted("it crashed ({})", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "no answer"));
    }
  }
  reap_later(child);
  answer.pop_back();
  return answer;
}

}  // namespace gpuscope::os
