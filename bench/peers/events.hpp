// The bubble of inputs/keller_miksis.toml and the valve of inputs/relief_valve.toml, as their peers share
// them.
#pragma once

#include <array>
#include <chrono>
#include <cstdio>
#include <iostream>
#include <iterator>
#include <numbers>
#include <string>
#include <vector>

namespace covey::peers {

namespace bubble {

inline constexpr double gamma = 1.4;
inline constexpr double transient = 1024;
inline constexpr double end = 1088;

/// C0 to C5, C7 and C9.
inline std::array<double, 8> constants(double frequency) {
  constexpr double pi = std::numbers::pi;
  constexpr double amplitude = 1.5e5;
  constexpr double pressure = 1e5 - 3166.7756;
  constexpr double radius = 1e-5;
  constexpr double rho = 997.06395;
  constexpr double sigma = 0.071977583;
  constexpr double mu = 8.902125e-4;
  constexpr double sound = 1497.2518;
  constexpr double gas = pressure + 2 * sigma / radius;
  const double w = 2 * pi * frequency;
  const double s = 2 * pi / (radius * w);
  return {gas * s * s / rho,
          (1 - 3 * gamma) * gas * s / (rho * sound),
          pressure * s * s / rho,
          2 * sigma * s * s / (rho * radius),
          8 * pi * mu / (rho * radius * radius * w),
          amplitude * s * s / rho,
          radius * w * amplitude * s * s / (rho * sound),
          radius * w / (2 * pi * sound)};
}

template <class T>
T acceleration(const T& t, const T& y, const T& v, const std::array<T, 8>& c) {
  const T phase = 2 * std::numbers::pi * t;
  const T force = (c[0] + c[1] * v) * pow(y, -3 * gamma) - (c[2] + c[5] * sin(phase)) * (1.0 + c[7] * v) -
                  (c[3] + c[4] * v) / y - 1.5 * (1.0 - c[7] / 3.0 * v) * (v * v) - c[6] * y * cos(phase);
  return force / (y - c[7] * y * v + c[4] * c[7]);
}

}  // namespace bubble

namespace valve {

template <class T>
T force(const T& y, const T& v, const T& p) {
  return p - 10.0 - y - 1.25 * v;
}

/// What one sample has met so far.
struct History {
  static constexpr int last_peak = 1056;
  static constexpr int kept = 32;

  int peaks = 0;
  std::array<double, kept> heights{};
  bool is_seated = false;

  bool keeps_next_peak() const { return peaks >= last_peak - kept; }
  void add_peak(double height) { heights.at(peaks++ % kept) = height; }
  /// Returns the speed after it.
  double add_impact(double speed) {
    is_seated = speed > -1e-5;
    return -0.8 * speed;
  }
  bool has_ended(double y, double v, double p) const {
    return peaks >= last_peak || is_seated || !(v * v + force(y, v, p) * force(y, v, p) >= 1e-14);
  }
  double result(double y) const { return peaks >= last_peak ? heights.back() : y; }
};

}  // namespace valve

/// The input is a problem's name, a tolerance, and each sample's frequency or flow rate.
struct EventRequest {
  std::string problem;
  double tolerance = 0;
  std::vector<double> values, results;

  EventRequest() {
    std::cin >> problem >> tolerance;
    values.assign(std::istream_iterator<double>(std::cin), {});
    results.resize(values.size());
  }

  /// Prints the seconds that `integrate` takes, and the results.
  template <class Integrate>
  void answer(Integrate integrate) {
    const auto start = std::chrono::steady_clock::now();
    integrate();
    std::printf("%g\n", std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    for (const double result : results) std::printf("%.17g\n", result);
  }
};

}  // namespace covey::peers
