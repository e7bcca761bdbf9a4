#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

/// A body at distance x and height h, with velocity (u, w), under gravity g and a drag of c times the square
/// of its speed. It stops where it falls to the ground.
struct Projectile {
  static constexpr auto states = names("x", "h", "u", "w");
  static constexpr auto parameters = names("c", "g");
  static constexpr auto stops = covey::stops(crossing("ground", Direction::falling).of_form(Form::straight));
  static constexpr int derivative_instructions = 6;

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 4> derivative(const Vec<T, 4>& y, const Vec<T, 2>& p) {
    const T drag = -p[0] * covey::sqrt(covey::fma(y[2], y[2], y[3] * y[3]));
    return {y[2], y[3], drag * y[2], covey::fma(drag, y[3], -p[1])};
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> conditions(T /*t*/, const Vec<T, 4>& y, const Vec<T, 2>& /*p*/) {
    return {y[1]};
  }
};

}  // namespace covey
