#pragma once

#include "os/worker.hpp"

// The two ways in which a Worker hears from its job.
namespace gpuscope::os {

class Worker::Channel {
 public:
  struct Message {
    bool is_result;  ///< Otherwise progress
    Result<Json> content;
  };

  virtual ~Channel() = default;
  /// Nothing if none has come by then.
  [[nodiscard]] virtual std::optional<Message> receive(Deadline until) = 0;
  [[nodiscard]] virtual int descriptor() const { return -1; }
};

/// Both throw std::system_error if the system has no thread or process to give.
[[nodiscard]] std::unique_ptr<Worker::Channel> start_thread_channel(Worker::Job job);
[[nodiscard]] std::unique_ptr<Worker::Channel> start_child_channel(const std::string& name, const Worker::Job& job);

}  // namespace gpuscope::os
