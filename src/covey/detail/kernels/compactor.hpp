#pragma once

#include <array>
#include <vector>

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/launch/launcher.hpp"

namespace covey {

/// Builds index maps of the running samples, and moves such samples together. The same for every model.
class Compactor {
 public:
  Compactor(Launcher& launcher, const Status* status, int size, std::vector<RawPlane> planes);

  void reserve_maps();
  void reserve_swaps();

  /// See Kernels.
  Selection compact(const Selection& from, int running, Policy policy);
  Selection move_together(int extent, int running, Policy policy);
  void restore_order(Policy policy);

 private:
  /// Lists the positions among `map[entries]` whose samples run, or those that do not. Leaves their
  /// number in Counters::next.
  void select(const std::int32_t* map, Range entries, bool running, std::int32_t* list, Policy policy);
  void swap_samples(Range pairs, Policy policy);

  Launcher& launcher_;
  const Status* status_;
  int size_;
  std::vector<RawPlane> host_planes_;
  std::array<Plane<std::int32_t>, 2> maps_;

  // Moves are swaps of a running sample with an ended one. Done again, last first, they restore the order
  // with no second copy of the ensemble.
  Plane<RawPlane> planes_;
  Plane<std::int32_t> holes_;
  Plane<std::int32_t> movers_;
  std::vector<Range> moves_;
};

}  // namespace covey
