// heyoka: the bubble, the valve and the pendulum by its Taylor integrator in batch mode, with its own event
// detection. This is C++, since a callback in Python would cost more than the steps. Neighbours in a batch
// have similar values. The time leaves out the compilation of the integrators.
#include <heyoka/heyoka.hpp>

#include "events.hpp"

namespace covey::peers {
namespace {

namespace hy = heyoka;
using Integrator = hy::taylor_adaptive_batch<double>;

/// Wider batches are slower for the bubble and the valve, since their lanes wait for each other.
std::uint32_t lanes = hy::recommended_simd_size<double>();

/// Has `solve(integrators, values, results)` take each batch, with integrators that are its thread's own.
template <class Integrators, class Solve>
void solve_in_batches(EventRequest& request, const Integrators& compiled, Solve solve) {
  const std::size_t samples = request.values.size();
  request.answer([&] {
#pragma omp parallel
    {
      Integrators own = compiled;
      std::vector<double> values(lanes), results(lanes);
#pragma omp for schedule(dynamic)
      for (std::size_t first = 0; first < samples; first += lanes) {
        for (std::size_t k = 0; k < lanes; ++k) values[k] = request.values[std::min(first + k, samples - 1)];
        solve(own, values, results);
        std::copy_n(results.begin(), std::min<std::size_t>(lanes, samples - first), &request.results[first]);
      }
    }
  });
}

double first_state_at(Integrator& integrator, double t, std::uint32_t lane) {
  return integrator.update_d_output(t)[lane];
}

void solve_bubbles(EventRequest& request) {
  static thread_local std::vector<double>* largest = nullptr;
  const auto [y, v] = hy::make_vars("y", "v");
  std::array<hy::expression, 8> c;
  for (std::uint32_t k = 0; k < c.size(); ++k) c[k] = hy::par[k];
  const std::vector system{hy::prime(y) = v,
                           hy::prime(v) = bubble::acceleration<hy::expression>(hy::time, y, v, c)};
  const auto on_peak = [](Integrator& integrator, double t, int /*sign*/, std::uint32_t lane) {
    (*largest)[lane] = std::max((*largest)[lane], first_state_at(integrator, t, lane));
  };
  const hy::nt_event_batch<double> peak(v, on_peak, hy::kw::direction = hy::event_direction::negative);
  const std::vector<double> start(2 * lanes, 1);
  // The transient is not watched.
  const std::array compiled{
      Integrator(system, start, lanes, hy::kw::tol = request.tolerance, hy::kw::fast_math = true),
      Integrator(system, start, lanes, hy::kw::tol = request.tolerance, hy::kw::fast_math = true,
                 hy::kw::nt_events = {peak})};
  solve_in_batches(request, compiled, [](auto& own, const auto& frequencies, auto& results) {
    auto& [early, late] = own;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const auto constants = bubble::constants(frequencies[lane]);
      for (std::size_t k = 0; k < constants.size(); ++k)
        early.get_pars_data()[k * lanes + lane] = late.get_pars_data()[k * lanes + lane] = constants[k];
      early.get_state_data()[lane] = 1;
      early.get_state_data()[lanes + lane] = 0;
    }
    early.set_time(0.0);
    early.propagate_until(bubble::transient);
    std::copy_n(early.get_state_data(), 2 * lanes, late.get_state_data());
    std::copy_n(early.get_state_data(), lanes, results.begin());
    largest = &results;
    late.set_time(bubble::transient);
    late.propagate_until(bubble::end);
    for (std::size_t lane = 0; lane < lanes; ++lane)
      results[lane] = std::max(results[lane], late.get_state()[lane]);
  });
}

void solve_valves(EventRequest& request) {
  static thread_local std::vector<valve::History> histories;
  const auto [y, v, p] = hy::make_vars("y", "v", "p");
  const auto on_peak = [](Integrator& integrator, double t, int /*sign*/, std::uint32_t lane) {
    valve::History& history = histories[lane];
    // The start has v = 0, and is no peak.
    if (t > 0) history.add_peak(history.keeps_next_peak() ? first_state_at(integrator, t, lane) : 0);
  };
  const auto on_impact = [](Integrator& integrator, int /*sign*/, std::uint32_t lane) {
    double& speed = integrator.get_state_data()[lanes + lane];
    speed = histories[lane].add_impact(speed);
    return true;
  };
  constexpr auto falling = hy::event_direction::negative;
  const Integrator compiled(
      {hy::prime(y) = v, hy::prime(v) = valve::force(y, v, p),
       hy::prime(p) = 20.0 * (hy::par[0] - y * sqrt(p))},
      std::vector<double>(3 * lanes, 1), lanes, hy::kw::tol = request.tolerance, hy::kw::fast_math = true,
      hy::kw::nt_events = {hy::nt_event_batch<double>(v, on_peak, hy::kw::direction = falling)},
      hy::kw::t_events = {
          hy::t_event_batch<double>(y, hy::kw::callback = on_impact, hy::kw::direction = falling)});
  solve_in_batches(request, compiled, [](Integrator& integrator, const auto& flows, auto& results) {
    double* state = integrator.get_state_data();
    histories.assign(lanes, {});
    std::ranges::copy(flows, integrator.get_pars_data());
    // The root of p has no Taylor series at p = 0, and loose tolerances fail from closer to it.
    for (std::size_t k = 0; k < 3 * lanes; ++k) state[k] = std::array{0.2, 0.0, 1e-10}[k / lanes];
    integrator.set_time(0.0);
    integrator.reset_cooldowns();
    std::vector<double> longest(lanes, HUGE_VAL);
    for (std::size_t running = lanes; running > 0;) {
      integrator.step(longest);
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        if (longest[lane] == 0 ||
            !histories[lane].has_ended(state[lane], state[lanes + lane], state[2 * lanes + lane]))
          continue;
        results[lane] = histories[lane].result(state[lane]);
        longest[lane] = 0;
        --running;
      }
    }
  });
}

void solve_pendulums(EventRequest& request) {
  lanes *= 4;
  const auto [x, v] = hy::make_vars("x", "v");
  const Integrator compiled(
      {hy::prime(x) = v, hy::prime(v) = -sin(x) - 0.1 * v + 0.3 * cos(hy::par[0] * hy::time)},
      std::vector<double>(2 * lanes, 1), lanes, hy::kw::tol = request.tolerance, hy::kw::fast_math = true);
  solve_in_batches(request, compiled, [](Integrator& integrator, const auto& frequencies, auto& results) {
    constexpr double end = 1000;
    std::ranges::copy(frequencies, integrator.get_pars_data());
    for (std::size_t k = 0; k < 2 * lanes; ++k) integrator.get_state_data()[k] = k < lanes ? 1 : 0;
    integrator.set_time(0.0);
    integrator.propagate_until(end);
    std::copy_n(integrator.get_state_data(), lanes, results.begin());
  });
}

}  // namespace
}  // namespace covey::peers

int main() {
  using namespace covey::peers;
  heyoka::set_logger_level_err();  // its warnings would stand among the results
  EventRequest request;
  (request.problem == "bubble"  ? solve_bubbles
   : request.problem == "valve" ? solve_valves
                                : solve_pendulums)(request);
}
