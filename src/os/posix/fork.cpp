#include "os/fork.hpp"

#include <pthread.h>

#include <chrono>
#include <thread>

namespace gpuscope::os {
namespace {

std::atomic<unsigned> generation = 0;
std::atomic<int> fork_delays = 0;
std::atomic<int> forks_under_way = 0;

void wait_until_zero(const std::atomic<int>& counter) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  while (counter != 0 && std::chrono::steady_clock::now() < deadline) std::this_thread::sleep_for(200us);
}

void before_fork() {
  ++forks_under_way;
  wait_until_zero(fork_delays);
}

void after_fork_in_parent() { --forks_under_way; }

void after_fork_in_child() {
  ++generation;
  fork_delays = 0;
  forks_under_way = 0;
}

__attribute__((constructor)) void watch_forks() {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

}  // namespace

unsigned fork_generation() { return generation; }

ForkDelay::ForkDelay() {
  // A fork that has already looked will not look again, so it goes first.
  ++fork_delays;
  if (forks_under_way == 0) return;
  --fork_delays;
  wait_until_zero(forks_under_way);
  ++fork_delays;
}

ForkDelay::~ForkDelay() { --fork_delays; }

}  // namespace gpuscope::os
