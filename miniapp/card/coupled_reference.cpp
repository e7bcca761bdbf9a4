#include "card/coupled_reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace covey::app {
namespace {

using CoupledState = std::array<double, 4>;

struct CoupledPair {
  double omega1, omega2, zeta, spring, damper;

  CoupledState derivative(const CoupledState& y) const {
    const auto [x1, v1, x2, v2] = y;
    const double pull = spring * (x2 - x1) + damper * (v2 - v1);
    return {v1, pull - omega1 * (omega1 * x1 + 2 * zeta * v1), v2,
            -pull - omega2 * (omega2 * x2 + 2 * zeta * v2)};
  }

  CoupledState step(const CoupledState& y, double dt) const {
    const auto along = [](CoupledState from, double length, const CoupledState& direction) {
      for (std::size_t k = 0; k < from.size(); ++k) from[k] += length * direction[k];
      return from;
    };
    const CoupledState first = derivative(y);
    const CoupledState second = derivative(along(y, dt / 2, first));
    const CoupledState third = derivative(along(y, dt / 2, second));
    const CoupledState fourth = derivative(along(y, dt, third));
    return along(along(along(along(y, dt / 6, first), dt / 3, second), dt / 3, third), dt / 6, fourth);
  }
};

}  // namespace

double largest_coupled_error(const Layout& layout, double dt, const HostSamples<double>& inputs,
                             const HostSamples<double>& results) {
  double largest = 0;
  for (std::int64_t i = 0; i < inputs.batch.size; i += inputs.batch.size / 256 + 1) {
    const auto parameter = [&](const char* name) {
      return inputs.parameters.at(std::ranges::find(layout.parameters, name) - layout.parameters.begin())[i];
    };
    const CoupledPair pair{parameter("omega1"), parameter("omega2"), parameter("zeta"), parameter("spring"),
                           parameter("damper")};
    CoupledState y{};
    for (std::size_t k = 0; k < y.size(); ++k) y[k] = inputs.states[k][i];
    for (int step = 0; step < inputs.requested_steps[i]; ++step) y = pair.step(y, dt);
    for (std::size_t k = 0; k < y.size(); ++k) {
      const double error = std::abs(y[k] - results.states[k][i]);
      largest = std::max(largest, std::isnan(error) ? HUGE_VAL : error);
    }
  }
  return largest;
}

}  // namespace covey::app
