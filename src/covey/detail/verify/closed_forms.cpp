#include "covey/detail/verify/closed_forms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <complex>
#include <limits>

namespace covey {
namespace {

using Extended = long double;

/// A conic through a position and a velocity.
struct Orbit {
  Orbit(const OrbitState& state, Extended mu) {
    Extended speed_squared = 0;
    Extended radial = 0;
    for (int k = 0; k < 3; ++k) {
      distance += Extended{state[k]} * state[k];
      speed_squared += Extended{state[3 + k]} * state[3 + k];
      radial += Extended{state[k]} * state[3 + k];
    }
    distance = std::sqrt(distance);
    axis = 1 / (2 / distance - speed_squared / mu);
    motion = std::sqrt(mu / axis) / axis;
    e_cos = 1 - distance / axis;
    e_sin = radial / std::sqrt(mu * axis);
  }

  /// The change of the eccentric anomaly in a time: Newton's method, kept within a bracket.
  Extended anomaly_after(Extended time) const {
    const Extended mean = std::remainder(motion * time, 2 * std::acos(Extended{-1}));
    Extended low = mean - 2;
    Extended high = mean + 2;
    Extended anomaly = mean;
    for (int round = 0; round < 100; ++round) {
      const Extended sine = std::sin(anomaly);
      const Extended cosine = std::cos(anomaly);
      const Extended miss = anomaly - e_cos * sine + e_sin * (1 - cosine) - mean;
      const Extended newton = anomaly - miss / (1 - e_cos * cosine + e_sin * sine);
      if (!(std::abs(miss) > 1e-17L)) break;
      (miss < 0 ? low : high) = anomaly;
      anomaly = newton > low && newton < high ? newton : (low + high) / 2;
    }
    return anomaly;
  }

  Extended distance = 0;
  Extended axis, motion;
  Extended e_cos, e_sin;  ///< the eccentricity times the cosine and the sine of the anomaly at the start
};

/// How a sample compares with the truth.
struct Assessment {
  double error;  ///< as a share of the tolerance
  /// Whether the problem itself is at the edge of what the precision or the method can hold.
  bool may_fail;
  /// False where the reference says no more than that the state must be finite.
  bool is_judged = true;
};

/// One sample's inputs and results.
template <class Real>
struct Sample {
  static constexpr double epsilon = std::numeric_limits<Real>::epsilon();

  const Comparison<Real>& all;
  std::size_t i;

  double start(int k) const { return all.inputs.states[k][i]; }
  double parameter(int k) const { return all.inputs.parameters[k][i]; }
  double result(int k) const { return all.results.states[k][i]; }
  double steps() const { return all.results.steps[i]; }
  Status status() const { return all.results.status[i]; }
  double elapsed() const { return all.results.t[i] - (all.inputs.t0.empty() ? 0 : all.inputs.t0[i]); }
  double span() const {
    return all.inputs.t_end.empty() ? elapsed() : all.inputs.t_end[i] - all.results.t[i] + elapsed();
  }
  /// How far off a time may be through rounding.
  double time_error() const {
    return 2 * (epsilon * std::abs(elapsed()) + DBL_EPSILON * std::abs(all.results.t[i]));
  }

  bool has_bad_input() const {
    const auto is_nan = [&](const std::vector<Real>& plane) { return std::isnan(plane[i]); };
    const auto is_not_finite = [&](const std::vector<Real>& plane) { return !std::isfinite(plane[i]); };
    return std::ranges::any_of(all.inputs.states, is_not_finite) ||
           std::ranges::any_of(all.inputs.parameters, is_nan);
  }

  const char* fault(const Assessment& assessment) const {
    const bool reached_end = all.inputs.t_end.empty() ? steps() == all.inputs.requested_steps[i]
                                                      : all.results.t[i] == all.inputs.t_end[i];
    if (steps() > static_cast<double>(all.method.max_steps)) return "it took more than max_steps";
    if (status() == Status::finished && !reached_end) return "it is finished before its end";
    if (status() == Status::max_steps && steps() != static_cast<double>(all.method.max_steps))
      return "it ended short of max_steps";
    if (status() != Status::finished && status() != Status::max_steps && !assessment.may_fail)
      return "its status is wrong";
    return assessment.error <= 1 ? nullptr : "its state is wrong";
  }
};

template <class Real>
Assessment assess_orbit(const Sample<Real>& sample) {
  OrbitState start{};
  for (int k = 0; k < 6; ++k) start[k] = sample.start(k);
  const Orbit orbit(start, sample.parameter(0));
  const auto axis = static_cast<double>(orbit.axis);
  const auto motion = static_cast<double>(orbit.motion);
  const double closeness = 1 - static_cast<double>(std::hypot(orbit.e_cos, orbit.e_sin));
  // An orbit that is not bound has no reference here, and only has to be finite.
  if (!(closeness > 0 && motion > 0)) {
    const auto is_finite = [&](const std::vector<Real>& plane) { return std::isfinite(plane[sample.i]); };
    return {std::ranges::all_of(sample.all.results.states, is_finite) ? 0 : HUGE_VAL, true, false};
  }
  const Solver& method = sample.all.method;
  const double periapsis_rate = motion * std::sqrt(2 / closeness) / closeness;
  const double turns = motion * std::abs(sample.elapsed());
  const double asked = method.rtol + method.largest_atol() * (1 + 1 / motion) / axis;
  // The long steps of a loose tolerance err by more than their estimates say.
  const double local =
      method.is_adaptive() ? asked * (1 + 100 * std::sqrt(asked)) : std::pow(method.dt * periapsis_rate, 5);
  // Each step errs in the energy, most at periapsis, and so in the period; the phase then drifts.
  const double drift = (sample.steps() + 4) * (local + sample.epsilon) * (1 + turns) / closeness;
  const double phase_error = sample.all.tolerance_factor * 10 * (drift + motion * sample.time_error());
  const OrbitState truth = orbit_after(start, sample.parameter(0), sample.elapsed());
  double error = 0;
  for (int k = 0; k < 6; ++k) {
    // How fast each can change with the phase, which is at periapsis.
    const double unit = k < 3 ? axis / std::sqrt(closeness) : axis * motion / (closeness * closeness);
    error += std::abs(sample.result(k) - truth[k]) / unit;
  }
  // Once the phase may be lost, so may the orbit.
  const bool is_beyond = phase_error > 1;
  return {
      is_beyond && std::isfinite(error) ? 0 : error / phase_error,
      is_beyond || periapsis_rate * std::abs(sample.span()) * sample.epsilon > 1e-3 * std::pow(local, 0.25),
      !is_beyond};
}

template <class Real>
Assessment assess_oscillator(const Sample<Real>& sample) {
  using Complex = std::complex<Extended>;
  const Extended omega = sample.parameter(0);
  const Extended decay = sample.parameter(1) * omega;
  const Extended t = sample.elapsed();
  // exp(A t) = even + odd (A + decay). Near critical damping, sinh keeps `odd` exact.
  const Complex root = std::sqrt(Complex((decay - omega) * (decay + omega)));
  const Complex upper = std::exp((root - decay) * t);
  const Complex lower = std::exp((-root - decay) * t);
  const Extended even = (upper + lower).real() / 2;
  Extended odd = std::exp(-decay * t) * t;
  if (std::abs(root * t) > 1) {
    odd = ((upper - lower) / root).real() / 2;
  } else if (std::abs(root * t) > 0) {
    odd *= (std::sinh(root * t) / (root * t)).real();
  }
  const Extended x = even * sample.start(0) + odd * (decay * sample.start(0) + sample.start(1));
  const Extended v =
      even * sample.start(1) - odd * (omega * omega * sample.start(0) + decay * sample.start(1));

  // Velocities are measured in units of `rate`, in which a decaying solution never grows.
  const Extended rate = std::max(std::abs(omega), t == 0 ? 1 : 1 / std::abs(t));
  const Extended fastest = rate + 2 * std::abs(decay);
  const Extended growth = 1 + std::abs(even) + std::abs(odd) * (rate + std::abs(decay));
  const Extended size = std::abs(sample.start(0)) + std::abs(sample.start(1)) / rate;
  const Solver& method = sample.all.method;
  const Extended scale = method.scales_atol ? size * std::max<Extended>(rate, 1) : 1;
  const Extended floor = scale * method.largest_atol() + std::numeric_limits<Real>::min() / sample.epsilon;
  const Extended local = (method.rtol + sample.epsilon) * size + floor * (1 + 1 / rate);
  const Extended tolerance = 5 * sample.all.tolerance_factor * growth *
                             ((sample.steps() + 4) * local + size * fastest * sample.time_error());
  const Extended error = std::abs(sample.result(0) - x) + std::abs(sample.result(1) - v) / rate;
  const bool nears_overflow =
      !(growth * (size + floor) * fastest * fastest < 1e-6L * std::numeric_limits<Real>::max());
  const bool is_too_fast = fastest * std::abs(sample.span()) * sample.epsilon >
                           1e-3 * std::pow(method.rtol + sample.epsilon, 0.25);
  const bool is_untouched =
      sample.steps() == 0 && sample.result(0) == sample.start(0) && sample.result(1) == sample.start(1);
  return {is_untouched && t == 0 ? 0 : static_cast<double>(error / tolerance), nears_overflow || is_too_fast};
}

template <class Real>
Verdict verify_each(const Comparison<Real>& comparison, std::size_t begin, std::size_t end,
                    Assessment (*assess)(const Sample<Real>&)) {
  Verdict verdict;
  for (std::size_t i = begin; i < end; ++i) {
    const Sample<Real> sample{comparison, i};
    const bool is_rejected = sample.status() == Status::non_finite && sample.steps() == 0;
    const Assessment assessment =
        sample.has_bad_input() ? Assessment{is_rejected ? 0 : HUGE_VAL, true} : assess(sample);
    const char* fault = sample.fault(assessment);
    ++(assessment.is_judged ? verdict.checked : verdict.unchecked);
    verdict.worst_error =
        std::max(verdict.worst_error, std::isnan(assessment.error) ? HUGE_VAL : assessment.error);
    if (fault == nullptr || verdict.failed++ > 0) continue;
    verdict.first_failed_sample = comparison.inputs.batch.index_at(static_cast<std::int64_t>(i));
    verdict.first_failure =
        fmt::format("sample {}: {} ({} at t = {} after {} steps; the error is {:.2g} of its tolerance)",
                    verdict.first_failed_sample, fault, name_of(sample.status()), comparison.results.t[i],
                    sample.steps(), assessment.error);
  }
  return verdict;
}

}  // namespace

// Lagrange's f and g.
OrbitState orbit_after(const OrbitState& start, double mu, double time) {
  const Orbit orbit(start, mu);
  const Extended anomaly = orbit.anomaly_after(time);
  const Extended sine = std::sin(anomaly);
  const Extended versine = 1 - std::cos(anomaly);
  const Extended distance = orbit.distance + orbit.axis * (orbit.e_cos * versine + orbit.e_sin * sine);
  const Extended f = 1 - orbit.axis / orbit.distance * versine;
  const Extended g = (orbit.distance / orbit.axis * sine + orbit.e_sin * versine) / orbit.motion;
  const Extended f_rate = -orbit.motion * orbit.axis * orbit.axis * sine / (distance * orbit.distance);
  const Extended g_rate = 1 - orbit.axis / distance * versine;
  OrbitState state{};
  for (int k = 0; k < 3; ++k) {
    state[k] = static_cast<double>(f * start[k] + g * start[3 + k]);
    state[3 + k] = static_cast<double>(f_rate * start[k] + g_rate * start[3 + k]);
  }
  return state;
}

template <class Real>
Verdict verify_orbits(const Comparison<Real>& comparison, std::size_t begin, std::size_t end) {
  return verify_each(comparison, begin, end, assess_orbit<Real>);
}

template <class Real>
Verdict verify_adaptive_oscillators(const Comparison<Real>& comparison, std::size_t begin, std::size_t end) {
  return verify_each(comparison, begin, end, assess_oscillator<Real>);
}

template Verdict verify_orbits(const Comparison<double>&, std::size_t, std::size_t);
template Verdict verify_orbits(const Comparison<float>&, std::size_t, std::size_t);
template Verdict verify_adaptive_oscillators(const Comparison<double>&, std::size_t, std::size_t);
template Verdict verify_adaptive_oscillators(const Comparison<float>&, std::size_t, std::size_t);

}  // namespace covey
