#pragma once

// Under a fixed step most steps hold no root, saved time or event. Such a quiet step is taken by the model's
// own code, with a look at its conditions. Every lane runs ahead through a whole burst of them, so that no
// step waits for that look, and keeps the state before its first step that is not quiet. Calls are
// unqualified, so that T may be a node of a graph.

#include <cstdint>

#include "covey/detail/simd/rows.hpp"

namespace covey::quiet {

/// The rows of a lane's clock. A turn's step starts at `origin + (offset + turn) * size`, and is kept if the
/// turn is below `limit`, which a condition may lower. The size is followed by its half and its sixth.
enum BurstRow : std::uint8_t { origin_row, offset_row, limit_row, size_row, half_row, sixth_row, clock_rows };

/// Whether all conditions keep far from zero in a step, by their values at its start, at its second stage and
/// at its end. It leaves those in the 3 `count` rows of `values`, and that stage's argument in `rate`, which
/// comes as the derivative at the start. N and Count are as in steps_on_rows.hpp, and `conditions(t, y, out)`
/// is the model's.
template <int N, int Count, class T, class Conditions>
KOKKOS_FORCEINLINE_FUNCTION auto stays_far(int n, int count, const Conditions& conditions, const T& t,
                                           const T& h, const T& half, const T* y, const T* next, T* rate,
                                           T* values) {
  for_each_index<N>(n, [&](int k) { rate[k] = fma(half, rate[k], y[k]); });
  conditions(t, y, values);
  conditions(fma(T(0.5), h, t), rate, values + count);
  conditions(h + t, next, values + 2 * count);
  const auto is_far = [&](int k) {
    return fma(T(2), abs(values[2 * count + k] - values[k]), abs(values[count + k] - values[k])) <=
           abs(values[k]);
  };
  auto all_are_far = is_far(0);
  for_each_index<Count>(count - 1, [&](int k) { all_are_far = all_are_far && is_far(k + 1); });
  return all_are_far;
}

/// The limit of a lane after this turn.
template <class Mask, class T>
KOKKOS_FORCEINLINE_FUNCTION T limit_after(const Mask& is_quiet, const T& turn, const T& limit) {
  return select(is_quiet, limit, min(limit, turn));
}

/// Between two values of one sign, a Brownian path has touched zero with the probability exp(-2 start end /
/// variance). Below 2e-9 that counts as 0.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto has_not_touched(const T& start, const T& end, const T& variance) {
  return T(10) * variance <= start * end;
}

/// Whether a step with noise may be whole, by the square of the model's fastest rate. False for NaN.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto is_stable(const T& squared_rate, const T& h) {
  return squared_rate * (h * h) <= T(1);
}

}  // namespace covey::quiet
