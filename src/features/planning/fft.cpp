#include <algorithm>
#include <gpuscope/plan.hpp>

#include "base/text.hpp"

namespace gpuscope {

Result<FftGeometry> fft_geometry(const TiledImage& image) {
  if (std::min({image.width, image.height, image.tile}) < 1)
    return bad_input("width, height and tile must be at least 1");
  if (image.max_shift < 0) return bad_input("the largest shift cannot be negative");
  const std::int64_t side = std::min(image.width, image.height);
  if (image.tile > side || image.max_shift > (side - image.tile) / 2) {
    return bad_input("a tile of {} with a margin of {} on each side is larger than the {} x {} image", image.tile,
                     image.max_shift, image.width, image.height);
  }

  // Far beyond any memory, and it leaves room to add the sizes up.
  constexpr std::int64_t largest = std::int64_t{1} << 60;
  bool overflows = false;
  const auto product = [&](std::initializer_list<std::int64_t> factors) {
    std::int64_t result = 1;
    for (const std::int64_t factor : factors) {
      overflows |= result > largest / factor;
      if (!overflows) result *= factor;
    }
    return result;
  };
  const std::int64_t margins = 2 * image.max_shift;
  const std::int64_t block = image.tile + margins;
  const std::int64_t batch = product({(image.width - margins) / image.tile, (image.height - margins) / image.tile});
  const FftGeometry geometry{block, batch, product({batch, block, block, sizeof(float)}),
                             product({batch, block, block / 2 + 1, 2 * sizeof(float)})};
  if (overflows) return bad_input("the sizes overflow: a buffer would be larger than 1 EiB");
  return geometry;
}

}  // namespace gpuscope
