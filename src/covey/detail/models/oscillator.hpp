#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

/// x'' = -omega^2 x - 2 zeta omega x'
struct Oscillator {
  static constexpr auto states = names("x", "v");
  static constexpr auto parameters = names("omega", "zeta");
  static constexpr int derivative_instructions = 2;

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> prepare(const Vec<T, 2>& p) {
    return {-(p[0] * p[0]), T(-2) * p[1] * p[0]};
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> derivative(const Vec<T, 2>& y, const Vec<T, 2>& c) {
    // A stage's x is ready before its v, so this order keeps the multiply off the critical path.
    return {y[1], covey::fma(c[1], y[1], c[0] * y[0])};
  }
};

}  // namespace covey
