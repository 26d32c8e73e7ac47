#include <cstdlib>

#include "base/text.hpp"
#include "features/sharing/queue.hpp"

namespace gpuscope {

void Reservation::hand_over() const {
  if (!hold_) return;
  hold_->entry->keep_across_exec();
  setenv(enclosing_variable, hold_->entry->name().c_str(), 1);
  setenv("CUDA_VISIBLE_DEVICES", choice_.visible_devices.c_str(), 1);
  if (parse_integer(split(choice_.visible_devices, ',').front())) setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
}

}  // namespace gpuscope
