#include "system/posix/lock_guardian.hpp"

#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

namespace gpuscope::lock_folder {
namespace {

void close_from(int first) {
  // The same on x86-64 and Arm. The packages are built with headers from before Linux 5.9, which lack its name.
  constexpr long close_range_call = 436;
  if (syscall(close_range_call, first, ~0U, 0) == 0) return;
  constexpr int usual_limit = 1024;
  for (int number = first; number < usual_limit; ++number) close(number);
}

// The parent has threads, so this may make nothing but system calls.
[[noreturn]] void guard_lock(int file, const char* path, pid_t holder) {
  constexpr int kept_file = 0;
  dup2(file, kept_file);
  close_from(kept_file + 1);
  setsid();
  [[maybe_unused]] const int left_the_folder = chdir("/");
  prctl(PR_SET_NAME, "gpu-reservation");
  prctl(PR_SET_PDEATHSIG, SIGHUP);

  sigset_t hang_up;
  sigemptyset(&hang_up);
  sigaddset(&hang_up, SIGHUP);
  // The signal only saves time. It never comes from a parent that has become another user.
  constexpr timespec between_looks{.tv_sec = 5, .tv_nsec = 0};
  while (getppid() == holder) {
    sigtimedwait(&hang_up, nullptr, &between_looks);
    futimens(kept_file, nullptr);  // So that systemd-tmpfiles never takes the file for an old one.
  }
  unlink(path);
  flock(kept_file, LOCK_UN);  // The holder's children may still have the descriptor.
  _exit(0);
}

}  // namespace

void start_lock_guardian(int file, const char* path) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t holder = getpid();
  // A fork with no exit signal. If it fails, the reservation still holds for all who can see the holder.
  if (syscall(SYS_clone, 0L, 0L, 0L, 0L, 0L) == 0) guard_lock(file, path, holder);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace gpuscope::lock_folder
