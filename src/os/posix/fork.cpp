#include "os/posix/fork.hpp"

#include <fcntl.h>

#include <cstring>

#include "base/text.hpp"

namespace gpuscope::os {
namespace {

[[noreturn]] void be_the_child(const std::function<void(const Descriptor&)>& job, int output) noexcept {
  // A child that hangs must not keep its parent's pipes, locks and sockets open.
  constexpr int answer = 3;
  dup2(output, answer);
  closefrom(answer + 1);
  const int nothing = open("/dev/null", O_RDWR);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  job(Descriptor(answer));
  _exit(0);
}

}  // namespace

Result<ForkedChild> fork_child(const std::function<void(const Descriptor&)>& job) {
  const auto refused = [] { return failure(ErrorKind::system, formatted("cannot fork: {}", std::strerror(errno))); };
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return refused();
  Descriptor input(ends[0]);
  const Descriptor output(ends[1]);
  const pid_t child = fork();
  if (child < 0) return refused();
  if (child == 0) be_the_child(job, output.number());
  return ForkedChild{child, std::move(input)};
}

}  // namespace gpuscope::os
