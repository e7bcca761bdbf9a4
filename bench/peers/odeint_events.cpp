// Boost.Odeint: the bubble and the valve by a controlled runge_kutta_fehlberg78, under OpenMP. It has no
// events and this method no dense output, so a root is found by Newton's method on the length of a further
// step.
#include <math.h>  // NOLINT(modernize-deprecated-headers): events.hpp calls its functions unqualified

#include <boost/numeric/odeint/algebra/array_algebra.hpp>
#include <boost/numeric/odeint/stepper/controlled_runge_kutta.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_fehlberg78.hpp>

#include "events.hpp"

namespace covey::peers {
namespace {

namespace odeint = boost::numeric::odeint;

template <std::size_t N, class System>
struct Walker {
  using State = std::array<double, N>;
  using Stepper = odeint::controlled_runge_kutta<odeint::runge_kutta_fehlberg78<State>>;

  System system;
  Stepper stepper;
  State y, before{};
  double t = 0, h = 1e-4, last_step = 0;

  Walker(System given, const State& start, double tolerance)
      : system(given), stepper(typename Stepper::error_checker_type(tolerance, tolerance, 1, 0)), y(start) {}

  void step(double end) {
    before = y;
    const double start = t;
    h = std::min(h, end - t);
    while (stepper.try_step(system, y, t, h) == odeint::fail) {
    }
    last_step = t - start;
  }

  bool has_fallen(int k) const { return before[k] > 0 && y[k] <= 0; }

  void cut(double length, const State& at) {
    t += length - last_step;
    last_step = length;
    y = at;
  }

  /// The time since the last step's start at which state k is zero, and the state there.
  double locate(int k, State& root) {
    double length = last_step * before[k] / (before[k] - y[k]);
    double low = 0;
    double high = last_step;
    State rate;
    for (int round = 0; round < 50; ++round) {
      stepper.stepper().do_step(system, before, t - last_step, root, length);
      system(root, rate, t - last_step + length);
      ((root[k] > 0) == (y[k] > 0) ? high : low) = length;
      const double shift = -root[k] / rate[k];
      if (!(length + shift >= low && length + shift <= high)) {
        length = (low + high) / 2;
        continue;
      }
      length += shift;
      for (std::size_t j = 0; j < N; ++j) root[j] += shift * rate[j];
      if (std::abs(shift) < 1e-5 * last_step) break;
    }
    return length;
  }
};

[[gnu::flatten]] double largest_radius(double frequency, double tolerance) {
  const auto system = [c = bubble::constants(frequency)](const auto& y, auto& rate, double t) {
    rate = {y[1], bubble::acceleration(t, y[0], y[1], c)};
  };
  Walker<2, decltype(system)> walker(system, {1, 0}, tolerance);
  while (walker.t < bubble::transient) walker.step(bubble::transient);
  double largest = walker.y[0];
  walker.h = 1e-4;
  while (walker.t < bubble::end) {
    walker.step(bubble::end);
    auto peak = walker.y;
    if (walker.has_fallen(1)) walker.locate(1, peak);
    largest = std::max(largest, peak[0]);
  }
  return largest;
}

[[gnu::flatten]] double last_peak(double flow, double tolerance) {
  const auto system = [flow](const auto& y, auto& rate, double /*t*/) {
    rate = {y[1], valve::force(y[0], y[1], y[2]), 20 * (flow - y[0] * sqrt(std::max(y[2], 0.0)))};
  };
  Walker<3, decltype(system)> walker(system, {0.2, 0, 0}, tolerance);
  valve::History history;
  auto& y = walker.y;
  while (!history.has_ended(y[0], y[1], y[2])) {
    walker.step(1e300);
    auto root = y;
    // The valve may touch its seat and rise again within the step.
    if (const auto& before = walker.before;
        before[1] < 0 && y[1] > 0 && before[0] < -before[1] * walker.last_step) {
      const double length = walker.locate(1, root);
      if (root[0] <= 0) walker.cut(length, {root[0], 0, root[2]});
    }
    if (walker.has_fallen(1)) {
      // A whole bounce may lie within the step, which then ends at its top.
      const bool is_short = y[0] <= 0;
      const double length = history.keeps_next_peak() || is_short ? walker.locate(1, root) : 0;
      history.add_peak(root[0]);
      if (!is_short) continue;
      walker.cut(length, {root[0], 0, root[2]});
      walker.h = 2 * length;
    } else if (y[0] <= 0) {
      const double length = walker.locate(0, root);
      walker.cut(length, {0, history.add_impact(root[1]), root[2]});
    }
  }
  return history.result(y[0]);
}

}  // namespace
}  // namespace covey::peers

int main() {
  using namespace covey::peers;
  EventRequest request;
  const auto solve = request.problem == "bubble" ? largest_radius : last_peak;
  request.answer([&] {
#pragma omp parallel for schedule(dynamic)
    for (std::size_t i = 0; i < request.values.size(); ++i)
      request.results[i] = solve(request.values[i], request.tolerance);
  });
}
