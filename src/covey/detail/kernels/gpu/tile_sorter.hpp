#pragma once

#include "covey/detail/kernels/gpu/tile_sort.hpp"
#include "covey/detail/kernels/launch/launcher.hpp"

namespace covey::gpu {

/// The wished-for chunk in whole warps. Otherwise close to `largest`, since a larger tile sorts finer, and
/// such that the busiest multiprocessor gets the fewest samples.
int tile_size(const Launcher& launcher, int samples, int largest);

/// Owns the memory of a MapSort. The same for every model.
class TileSorter {
 public:
  void reserve(const Space& space, int size);

  /// For a kernel that sorts its own tile. It allocates what `reserve` has not.
  MapSort map_sort(const Launcher& launcher, Policy policy, int size);

  /// One launch that only sorts, for kernels whose thread groups do not keep to a tile.
  Selection sort(Launcher& launcher, const Timeline& timeline, const Launch& launch);

 private:
  Plane<std::int32_t> map_;
  Plane<Bins> bins_;
};

}  // namespace covey::gpu
