#pragma once

#include <atomic>
#include <memory>
#include <vector>

// What the tests need of the operating system.
namespace gpuscope::card_test {

/// A number that a worker sees change, whether it is a thread or a child forked after this call. Null if the system
/// refuses.
[[nodiscard]] std::shared_ptr<std::atomic<int>> make_shared_counter();

/// Keeps the calling thread to those of the CPUs that it may use. False if it may use none of them.
[[nodiscard]] bool bind_thread_to(const std::vector<int>& cpus);

/// For a forked worker, before it starts CUDA.
void set_visible_devices(const char* uuids);

}  // namespace gpuscope::card_test
