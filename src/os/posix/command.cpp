#include "os/posix/command.hpp"

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <vector>

#include "base/text.hpp"

namespace gpuscope::os {
namespace {

constexpr int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
std::atomic<pid_t> running_pid = 0;

// The terminal has already sent its own signals to the whole process group.
void pass_on(int signal, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_KERNEL && running_pid > 0) kill(running_pid, signal);
}

std::vector<char*> argument_vector(std::span<const std::string> words) {
  std::vector<char*> arguments;
  for (const auto& word : words) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

Error start_error(const std::string& program, int error) {
  return {ErrorKind::system, formatted("cannot run {}: {}", in_quotes(program), std::strerror(error)),
          error == ENOENT ? 127 : 126};
}

}  // namespace

Result<RunningCommand> RunningCommand::start(std::span<const std::string> words) {
  const auto arguments = argument_vector(words);

  // Held back until the handler knows the pid, so that none falls between the two.
  sigset_t passed;
  sigset_t before;
  sigemptyset(&passed);
  for (const int signal : passed_signals) sigaddset(&passed, signal);
  pthread_sigmask(SIG_BLOCK, &passed, &before);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], nullptr, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  if (error == 0) {
    running_pid = pid;
    struct sigaction action = {};
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (const int signal : passed_signals) sigaction(signal, &action, nullptr);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) return RunningCommand(pid);
  return failure(start_error(words[0], error));
}

int RunningCommand::wait() const {
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  running_pid = 0;
  return status;
}

Error become(std::span<const std::string> words) {
  const auto arguments = argument_vector(words);
  execvp(arguments[0], arguments.data());
  return start_error(words[0], errno);
}

void exit_like(int status) {
  std::fflush(nullptr);
  if (WIFSIGNALED(status)) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(WTERMSIG(status), SIG_DFL);
    std::raise(WTERMSIG(status));
  }
  _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

}  // namespace gpuscope::os
