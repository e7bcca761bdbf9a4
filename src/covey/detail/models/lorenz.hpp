#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

/// x' = sigma (y - x), y' = x (rho - z) - y, z' = x y - beta z
struct Lorenz {
  static constexpr auto states = names("x", "y", "z");
  static constexpr auto parameters = names("sigma", "rho", "beta");
  static constexpr int derivative_instructions = 6;
  static constexpr int derivative_additions = 2;

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 3> derivative(const Vec<T, 3>& state, const Vec<T, 3>& p) {
    const auto& [x, y, z] = state.values;
    const auto& [sigma, rho, beta] = p.values;
    return {sigma * (y - x), covey::fma(x, rho - z, -y), covey::fma(x, y, -(beta * z))};
  }
};

}  // namespace covey
