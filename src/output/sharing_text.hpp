#pragma once

#include <gpuscope/gpu.hpp>

// Who holds the GPUs and who waits for them, in the words that `list` and `top` share.
namespace gpuscope {

/// "ada (job 4211), ben (reserved)": its owners, and then those who only draw on it. Empty if there is nobody.
[[nodiscard]] std::string users_text(const Gpu& gpu);

/// "ben (python, pid 4711) waits for 4 GPUs, 12m so far"
[[nodiscard]] std::string waiter_text(const Machine& machine, const Holder& waiter);
/// "reserved by ben (python, pid 4711), 2h05m ago", or "10 GiB reserved by ...".
[[nodiscard]] std::string reservation_text(const Machine& machine, const Holder& holder);

/// The first who waits for this GPU and is not stopped; null if there is none.
[[nodiscard]] const Holder* next_in_queue(const Machine& machine, const Gpu& gpu);

}  // namespace gpuscope
