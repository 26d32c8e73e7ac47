#include "os/worker_channel.hpp"

namespace gpuscope::os {

std::unique_ptr<Worker::Channel> start_child_channel(const std::string& /*name*/, const Worker::Job& job) {
  return start_thread_channel(job);
}

int Worker::dying_children() { return 0; }

}  // namespace gpuscope::os
