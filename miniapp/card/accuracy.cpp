#include "card/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/detail/verify/closed_forms.hpp"

namespace covey::app {
namespace {

Solver scaled(Solver solver, double factor) {
  solver.rtol *= factor;
  solver.atol *= factor;
  return solver;
}

}  // namespace

StatePlanes true_final_states(const VerifiedCase& verified) {
  if (verified.deck.model != "kepler") {
    RunSpec tight = verified.deck;
    tight.method = scaled(tight.method, 1e-4);
    return VerifiedCase(tight).results.states;
  }
  const double t_end = std::get<Constant>(verified.deck.values.at("t_end")).value;
  StatePlanes states = verified.inputs.states;
  for (std::size_t i = 0; i < states[0].size(); ++i) {
    OrbitState orbit{};
    for (int k = 0; k < 6; ++k) orbit[k] = states[k][i];
    orbit = orbit_after(orbit, verified.inputs.parameters[0][i], t_end);
    for (int k = 0; k < 6; ++k) states[k][i] = orbit[k];
  }
  return states;
}

double largest_error(const VerifiedCase& verified, const StatePlanes& states) {
  double largest = 0;
  for (std::size_t k = 0; k < states.size(); ++k) {
    for (std::size_t i = 0; i < states[k].size(); ++i) {
      const double error = std::abs(states[k][i] - verified.true_states[k][i]);
      largest = std::max(largest, std::isnan(error) ? HUGE_VAL : error);
    }
  }
  return largest;
}

Json accuracy_fields(const Solver& tolerances, double error) {
  return {{"rtol", tolerances.rtol}, {"atol", tolerances.atol}, {"largest_error", error}};
}

Solver matching_tolerances(const VerifiedCase& verified,
                           const std::function<double(const Solver&)>& error_at) {
  constexpr int most_trials = 6;
  const double allowed = 2 * largest_error(verified, verified.results.states);
  double loosest = 0;
  double too_loose = 1e4;
  double factor = 1;
  for (int trial = 0; trial < most_trials; ++trial) {
    const double share = error_at(scaled(verified.deck.method, factor)) / allowed;
    if (share >= 0.6 && share <= 1) return scaled(verified.deck.method, factor);
    (share <= 1 ? loosest : too_loose) = factor;
    // The error is about proportional to the tolerance. Where it is not, the bracket is halved.
    factor *= std::clamp(0.8 / share, 0.01, 100.0);
    if (factor <= loosest || factor >= too_loose) factor = std::sqrt(loosest * too_loose);
  }
  if (loosest == 0)
    throw std::runtime_error(fmt::format("no tolerance tried brought its error within {:.2g}", allowed));
  error_at(scaled(verified.deck.method, loosest));
  return scaled(verified.deck.method, loosest);
}

}  // namespace covey::app
