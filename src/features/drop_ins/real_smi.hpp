#pragma once

#include <span>
#include <string>

namespace gpuscope::smi {

/// Replaces this process with the next nvidia-smi on the PATH that is not gpuscope, and gives it these words.
/// It returns if there is none, and always under `sim`, where the real one would show the real machine.
void become_real_nvidia_smi(std::span<const std::string> words);

}  // namespace gpuscope::smi
