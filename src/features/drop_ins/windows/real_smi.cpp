#include "features/drop_ins/real_smi.hpp"

namespace gpuscope::smi {

// A Windows process cannot be replaced by another.
void become_real_nvidia_smi(std::span<const std::string> /*words*/) {}

}  // namespace gpuscope::smi
