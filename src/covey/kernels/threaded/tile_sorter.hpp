#pragma once

#include "covey/kernels/launcher.hpp"
#include "covey/steppers/timeline.hpp"

namespace covey::threaded {

/// Builds the index map that orders each tile by the steps left, longest first. The same for every model.
class TileSorter {
 public:
  void reserve(const Space& space, int size);

  /// One launch. If `launch` starts a run, samples are ordered by the steps that they ask for.
  Selection sort(Launcher& launcher, const Timeline& timeline, const Launch& launch);

 private:
  Plane<std::int32_t> map_;
  /// The counts of each tile, for RangePolicy, which has no scratch memory.
  Plane<int> counts_;
};

}  // namespace covey::threaded
