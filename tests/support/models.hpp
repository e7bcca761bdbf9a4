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

/// A ball under tabulated drag, which bounces and gets a kick at regular times.
struct Ball {
  static constexpr auto states = names("h", "v");
  static constexpr auto parameters = names("restitution", "period", "kick", "drag");
  static constexpr auto events = covey::events(
      event(crossing("bounce", Direction::falling)).keep(2).stop_after(1000), scheduled("kick"));
  static constexpr auto helpers = names("height");
  static constexpr auto outputs = names("height", "max(height)", "integral(height)");

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> derivative(const Vec<T, 2>& y, const Vec<T, 4>& p) {
    static constexpr Table<3> resistance({-100, 0, 100}, {-100, 0, 100});
    return {y[1], T(-9.81) - p[3] * resistance(y[1])};
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> conditions(T /*t*/, const Vec<T, 2>& y, const Vec<T, 4>& /*p*/) {
    return {y[0]};
  }

  template <class T>
  KOKKOS_FUNCTION static T event_time(int /*event*/, T n, const Vec<T, 4>& p) {
    return (n + T(1)) * p[1];
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 2> after_event(int event, T /*t*/, T /*n*/, const Vec<T, 2>& y,
                                               const Vec<T, 4>& p) {
    return {y[0], event == 0 ? -p[0] * y[1] : y[1] + p[2]};
  }

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 1> helper_values(T /*t*/, const Vec<T, 2>& y, const Vec<T, 4>& /*p*/) {
    return {T(100) * y[0]};
  }
};

}  // namespace covey::test

namespace covey {
COVEY_ALL_KERNELS(extern, test::Forced);
COVEY_STEPWISE_KERNELS(extern, test::Gated);
COVEY_STEPWISE_KERNELS(extern, test::Ball);
}  // namespace covey
