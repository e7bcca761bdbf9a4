#pragma once

#include "covey/covey.hpp"

namespace covey::test {

/// y' = square * y^2 + wave * cos(t) + drift. Its special cases have closed forms.
struct Forced {
  static constexpr auto states = names("y");
  static constexpr auto parameters = names("square", "wave", "drift");

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> derivative(T t, const Vec<T, 1>& y, const Vec<T, 3>& p) {
    return {p[0] * y[0] * y[0] + p[1] * covey::cos(t) + p[2]};
  }
};

/// y' = slope + rate * y, with a stop of each kind. An infinite level turns its stop off.
struct Gated {
  static constexpr auto states = names("y");
  static constexpr auto parameters = names("slope", "rate", "floor", "ceiling", "mark", "limit");
  static constexpr auto stops = covey::stops(when("low"), crossing("floor", Direction::falling),
                                             crossing("ceiling", Direction::rising), crossing("mark"));

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> derivative(const Vec<T, 1>& y, const Vec<T, 6>& p) {
    return {p[0] + p[1] * y[0]};
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 4> conditions(T t, const Vec<T, 1>& y, const Vec<T, 6>& p) {
    return {holds<T>(y[0] <= p[5]), y[0] - p[2], y[0] - p[3], t - p[4]};
  }
};

}  // namespace covey::test

namespace covey {
COVEY_ALL_KERNELS(extern, test::Forced);
COVEY_STEPWISE_KERNELS(extern, test::Gated);
}  // namespace covey
