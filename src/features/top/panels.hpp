#pragma once

#include "features/top/controls.hpp"
#include "features/top/scene.hpp"

// Each panel is a function of the scene, and takes no more lines than it is given.
namespace gpuscope::top {

/// The whole screen.
[[nodiscard]] Frame draw(const Scene& scene, Controls& controls, Size size);

/// A line for each GPU, scrolled to show the selected one.
[[nodiscard]] Frame gpu_panel(const Scene& scene, std::size_t selected, Size size);
/// What the table has no room for, of one GPU.
[[nodiscard]] Line detail_line(const Scene& scene, const Gpu& gpu);
[[nodiscard]] Frame plot_panel(const Scene& scene, const Gpu& gpu, Size size);
[[nodiscard]] Frame process_panel(const Scene& scene, Controls& controls, Size size);

}  // namespace gpuscope::top
