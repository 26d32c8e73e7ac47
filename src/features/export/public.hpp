#pragma once

#include <gpuscope/gpu.hpp>

// Lines of a file for Node Feature Discovery, which `serve` also writes.
namespace gpuscope {

/// The node's health, which is that of its worst GPU, and how many have failed. The machine was read with `health`.
[[nodiscard]] std::string health_label_lines(const Machine& machine);
/// Has the labels after it removed once their lifetime is over.
[[nodiscard]] std::string expiry_line(std::chrono::system_clock::time_point now, std::chrono::nanoseconds lifetime);

}  // namespace gpuscope
