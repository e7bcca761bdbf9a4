#pragma once

// Under a fixed step most steps hold no root, saved time or event. Such a quiet step is taken by the model's
// own code, with a look at its conditions. Every lane runs ahead through a whole burst of them, so that no
// step waits for that look, and keeps the state before its first step that is not quiet. Calls are
// unqualified, so that T may be a node of a graph.

#include <cstdint>

#include "covey/detail/simd/math.hpp"

namespace covey::quiet {

/// The rows of a lane's clock. A turn's step starts at `origin + (offset + turn) * size`, and is kept if the
/// turn is below `limit`, which a condition may lower. The size is followed by its half and its sixth.
enum BurstRow : std::uint8_t { origin_row, offset_row, limit_row, size_row, half_row, sixth_row, clock_rows };

/// Whether a condition keeps far from zero, by its values at the start, at the second stage and at the end.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION auto stays_far(const T& start, const T& middle, const T& end) {
  return fma(T(2), abs(end - start), abs(middle - start)) <= abs(start);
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
