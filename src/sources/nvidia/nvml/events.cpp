#include "sources/nvidia/nvml/events.hpp"

#include <utility>

namespace gpuscope::nvml {

class XidListener::Subscription {
 public:
  explicit Subscription(unsigned index) : index_(index) {}
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription() { cancel(); }

  Reading<std::vector<std::int64_t>> drain() {
    if (const Status status = set_ == nullptr ? subscribe() : SUCCESS; status != SUCCESS) {
      cancel();
      return no_reading(reason_for(status));
    }
    constexpr std::size_t most_at_once = 1024;  // A storm of errors must not hold up the next sample.
    std::vector<std::int64_t> codes;
    EventData event{};
    while (codes.size() < most_at_once && api_->nvmlEventSetWait_v2(set_, &event, 0) == SUCCESS) {
      codes.push_back(static_cast<std::int64_t>(event.eventData));
    }
    return codes;
  }

 private:
  Status subscribe() {
    if (!api_) api_ = open().value_or(nullptr);
    if (!api_) return ERROR_NOT_SUPPORTED;
    Device device = nullptr;
    Status status = api_->nvmlEventSetWait_v2 ? SUCCESS : ERROR_FUNCTION_NOT_FOUND;
    if (status == SUCCESS) status = api_->nvmlDeviceGetHandleByIndex_v2(index_, &device);
    if (status == SUCCESS) status = api_->nvmlEventSetCreate(&set_);
    return status == SUCCESS ? api_->nvmlDeviceRegisterEvents(device, xid_event_type, set_) : status;
  }

  void cancel() {
    if (set_ != nullptr) api_->nvmlEventSetFree(std::exchange(set_, nullptr));
  }

  unsigned index_;
  std::shared_ptr<const Api> api_;
  EventSet set_ = nullptr;
};

XidListener::XidListener(unsigned index) : subscription_(std::make_shared<Subscription>(index)) {}

Reading<std::vector<std::int64_t>> XidListener::collect(os::Deadline deadline) {
  if (unsupported_) return no_reading(Reason::not_supported);
  auto codes = thread_.fetch([subscription = subscription_] { return subscription->drain(); }, deadline)
                   .value_or(no_reading(Reason::timed_out));
  unsupported_ = codes == no_reading(Reason::not_supported) || codes == no_reading(Reason::driver_too_old);
  return codes;
}

}  // namespace gpuscope::nvml
