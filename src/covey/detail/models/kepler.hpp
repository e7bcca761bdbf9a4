#pragma once

#include "covey/detail/models/model.hpp"

namespace covey {

/// r'' = -mu r / |r|^3, from the periapsis of an orbit. Its orientation is random if `cos_inclination` is
/// uniform in [-1, 1], and the ascending `node` and the `argument` of periapsis in [0, 2 pi].
struct Kepler {
  static constexpr auto states = names("x", "y", "z", "vx", "vy", "vz");
  static constexpr auto parameters = names("mu", "a", "e", "cos_inclination", "node", "argument");
  static constexpr int derivative_instructions = 9;

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 6> initial_state(const Vec<T, 6>& p) {
    const auto& [mu, a, e, tilt, node, argument] = p.values;
    const T distance = a * (T(1) - e);
    const T speed = covey::sqrt(mu * (T(1) + e) / distance);
    const Vec<T, 3> along{covey::cos(node), covey::sin(node), T(0)};
    const Vec<T, 3> across{-along[1] * tilt, along[0] * tilt, covey::sqrt(T(1) - tilt * tilt)};
    const T cosine = covey::cos(argument);
    const T sine = covey::sin(argument);
    Vec<T, 6> state;
    for (int k = 0; k < 3; ++k) {
      state[k] = distance * (cosine * along[k] + sine * across[k]);
      state[3 + k] = speed * (cosine * across[k] - sine * along[k]);
    }
    return state;
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> prepare(const Vec<T, 6>& p) {
    return {-p[0]};
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 6> derivative(const Vec<T, 6>& state, const Vec<T, 1>& c) {
    const auto& [x, y, z, vx, vy, vz] = state.values;
    const T square = covey::fma(x, x, covey::fma(y, y, z * z));
    // Neither the division nor the root waits for the other.
    const T inverse = T(1) / square;
    const T pull = (c[0] * inverse) * (inverse * covey::sqrt(square));
    return {vx, vy, vz, pull * x, pull * y, pull * z};
  }
};

}  // namespace covey
