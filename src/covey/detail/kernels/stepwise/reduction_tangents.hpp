#pragma once

#include "covey/detail/kernels/stepwise/lanes.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"

namespace covey::stepwise {

/// The sensitivities of what Reductions keeps. A `point` is the helpers' rows at one time, and `r` the
/// position of a helper among the reduced ones. `extreme` is `greatest_row` or `least_row`.
template <class System>
class ReductionTangents {
 public:
  using T = typename System::T;
  using Mask = MaskOf<T>;

  KOKKOS_FUNCTION ReductionTangents(const System& system, const Rules& rules, Lanes<System>& lanes)
      : system_(system), rules_(rules), lanes_(lanes) {}

  KOKKOS_FORCEINLINE_FUNCTION const T& rate(const T* point, int r) const {
    return point[features().helper_rate(rules_.reduced[r].helper, directions())];
  }
  KOKKOS_FORCEINLINE_FUNCTION const T& tangent(const T* point, int r, int direction) const {
    return point[features().helper_tangent(rules_.reduced[r].helper, direction)];
  }
  KOKKOS_FORCEINLINE_FUNCTION T& of_total(int r, int which, int direction) {
    return lanes_
        .memory[features().total_tangent(r, static_cast<Total>(which), rules_.reduced_count, direction)];
  }

  KOKKOS_FUNCTION void start(const Mask& where, const T* point, const T* shifts) {
    for (int d = 0; d < directions(); ++d)
      set_where(where, lanes_.memory[features().shift_of_from(rules_.reduced_count, directions(), d)],
                shifts[d]);
    for (int r = 0; r < rules_.reduced_count; ++r)
      move_bound(r, where, -point[rules_.reduced[r].helper], shifts);
  }

  /// An integral gains `value` for each unit of time by which one of its bounds, or a jump, shifts.
  KOKKOS_FUNCTION void move_bound(int r, const Mask& where, const T& value, const T* shifts) {
    for (int d = 0; d < directions(); ++d) {
      T& sum = of_total(r, integral_row, d);
      set_where(where && value != T(0) && shifts[d] != T(0), sum, covey::fma(value, shifts[d], sum));
    }
  }

  /// The extreme is now at this point. Its time shifts as last found, which matters only near its final
  /// place.
  KOKKOS_FUNCTION void take(int r, Total extreme, const Mask& where, const T* point) {
    if (!covey::any_of(where)) return;
    for (int d = 0; d < directions(); ++d) {
      const T& shift = of_total(r, extreme + 1, d);
      const T moved = covey::select(rate(point, r) != T(0), rate(point, r) * shift, T(0));
      set_where(where, of_total(r, extreme, d), tangent(point, r, d) + moved);
    }
  }

  /// The extreme is at an instant, and moves with it.
  KOKKOS_FUNCTION void pin(int r, Total extreme, const Mask& where, const T* point, const T* shifts) {
    for (int d = 0; d < directions(); ++d) set_where(where, of_total(r, extreme + 1, d), shifts[d]);
    take(r, extreme, where, point);
  }

  /// The extreme lies between two close points, where the rate changes its sign. That may be at a corner.
  KOKKOS_FUNCTION void turn(int r, Total extreme, const Mask& where, const T* early, const T* late) {
    const T change = rate(early, r) - rate(late, r);
    const Mask is_known = where && change != T(0);
    for (int d = 0; d < directions(); ++d)
      set_where(is_known, of_total(r, extreme + 1, d), (tangent(late, r, d) - tangent(early, r, d)) / change);
    take(r, extreme, is_known, early);
  }

 private:
  static_assert(greatest_time_row == greatest_row + 1 && least_time_row == least_row + 1);

  KOKKOS_FORCEINLINE_FUNCTION Features features() const { return system_.features(); }
  KOKKOS_FORCEINLINE_FUNCTION int directions() const { return system_.directions(); }

  const System& system_;
  const Rules& rules_;
  Lanes<System>& lanes_;
};

}  // namespace covey::stepwise
