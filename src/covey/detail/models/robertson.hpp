#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

/// Robertson's stiff reactions: a' = -k1 a + k3 b c, b' = k1 a - k3 b c - k2 b^2, c' = k2 b^2
struct Robertson {
  static constexpr auto states = names("a", "b", "c");
  static constexpr auto parameters = names("k1", "k2", "k3");
  static constexpr int derivative_instructions = 6;
  static constexpr int derivative_additions = 1;

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 3> derivative(const Vec<T, 3>& state, const Vec<T, 3>& p) {
    const auto& [a, b, c] = state.values;
    const auto& [k1, k2, k3] = p.values;
    const T to_b = covey::fma(k1, a, -(k3 * b * c));
    const T to_c = k2 * b * b;
    return {-to_b, to_b - to_c, to_c};
  }
};

}  // namespace covey
