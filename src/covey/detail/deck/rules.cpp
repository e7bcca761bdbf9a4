#include "covey/detail/deck/rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/build.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/deck/short_pulses.hpp"
#include "covey/detail/deck/step_counts.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/equations/linearity.hpp"
#include "covey/detail/equations/suitability.hpp"

namespace covey {
namespace {

void check_solver(const Section& solver, RunSpec& spec) {
  Solver& method = spec.method;
  spec.layout.fit_to(method);
  method.seed = spec.sampling.seed;
  if (method.is_adaptive()) {
    if (!solver.has("max_steps")) method.max_steps = default_adaptive_steps;
  } else {
    for (const char* key : {"rtol", "atol", "max_dt"}) {
      if (solver.has(key))
        solver.fail(key, fmt::format("it has no effect on {}, whose step is fixed; remove it",
                                     name_of(method.scheme)));
    }
    if (!solver.has("dt"))
      solver.fail_missing("dt", fmt::format("{} needs its step", name_of(method.scheme)));
  }
  if (!(method.dt > 0) && !(method.dt == 0 && method.is_adaptive()))
    solver.fail("dt", "it must be above 0; to run backward, give a t_end below t0");
  const SolverFault fault = fault_in(method, spec.is_float32());
  if (!fault.key.empty()) solver.fail(fault.key, fault.cause);
}

void check_suitability(const Section& root, const RunSpec& spec) {
  std::string objection = equations::objection_to_method(spec.arithmetic(), spec.method.scheme);
  if (!objection.empty()) root.section("solver").fail("method", objection);
  objection = equations::objection_to_derivatives(spec.arithmetic(), spec.layout.sensitivities);
  if (!objection.empty()) root.section("output").fail("sensitivities", objection);
}

void check_linear(const Section& solver, const RunSpec& spec) {
  std::string objection = objection_to(Trait::linear, spec.method, spec.layout);
  if (objection.empty()) objection = equations::objection_to_linear(spec.arithmetic());
  if (!objection.empty()) solver.fail("linear", objection);
}

void refuse_endless_samples(const Section& solver, const CallerValues& given, const RunSpec& spec) {
  if (!asks_for_endless_samples(given, spec)) return;
  solver.fail_missing(
      "max_steps",
      fmt::format("{} asks for up to {:g} steps, beyond the default cap of {}; if that is meant, "
                  "give a cap, up to the limit of {}",
                  spec.layout.has_t_end ? "t_end with this dt" : "steps", most_steps_asked_for(given, spec),
                  spec.method.max_steps, limits::steps));
}

void check_design(const Section& ensemble, std::int64_t written_samples, RunSpec& spec) {
  const Design design = spec.sampling.design;
  if (design != Design::random &&
      std::ranges::none_of(spec.values, [](const auto& value) { return is_random(value.second); })) {
    spec.warnings.push_back(
        fmt::format("the {} design has no effect, since no value is random", name_of(design)));
  }
  if (const std::string objection = objection_to(design, spec.values); !objection.empty())
    ensemble.fail("design", objection);
  if (ensemble.has("strata") && design != Design::lhs)
    ensemble.fail("strata", "it is only for the design lhs");
  if (ensemble.has("strata") || design != Design::lhs) return;
  // A slice that is asked for from outside is one of the deck's own hypercube.
  const bool is_slice = ensemble.has("first") && spec.samples.end() <= written_samples;
  const std::int64_t samples = is_slice ? written_samples : spec.samples.end();
  spec.sampling.strata =
      std::clamp<std::int64_t>(samples / spec.sampling.order.sharing_points, 1, limits::samples);
  if (is_slice || spec.samples.first == 0) return;
  spec.warnings.push_back(fmt::format(
      "this is taken as the end of a Latin hypercube of {} samples; for a slice of a larger one, give "
      "its size as ensemble.strata",
      count_text(spec.sampling.strata)));
}

}  // namespace

Scheme default_method(const Section& root, const RunSpec& spec) {
  if (!spec.layout.processes.empty()) return equations::best_method_for_noise(spec.arithmetic());
  if (spec.layout.algebraic_states > 0) return Scheme::rodas5p;
  const bool has_tolerances =
      spec.gives("solver.rtol") || spec.gives("solver.atol") || spec.gives("solver.max_dt");
  const bool needs_fixed_step = spec.method.linear || root.section("values").has("steps");
  if (needs_fixed_step || (spec.gives("solver.dt") && !has_tolerances)) return Scheme::rk4;
  // A larger model's Jacobian may take seconds to make, or be beyond the stack of a GPU's thread.
  const std::size_t most_states = is_built_for_cpu() ? 256 : 64;
  return spec.layout.states.size() <= most_states ? Scheme::automatic : Scheme::tsit5;
}

void choose_tolerances(RunSpec& spec) {
  Solver& method = spec.method;
  if (!method.is_adaptive() || spec.gives("solver.atol") || !(method.rtol > 0)) return;
  method.scales_atol = true;
  method.atol = std::clamp(1e-3 * method.rtol, 1e-15, Solver{}.atol);
  if (spec.equations) method.still_states = equations::still_states(*spec.equations);
  if (spec.gives("solver.rtol") || spec.accuracy.chaotic) return;
  method.allowed_error = spec.accuracy_tolerance();
  if (spec.equations) method.linear_states = equations::linear_states(*spec.equations);
}

void apply_rules_of_settings(const Section& root, RunSpec& spec) {
  const Section solver = root.section("solver");
  check_suitability(root, spec);
  check_solver(solver, spec);
  if (spec.loop.variant == Variant::binned && spec.method.is_adaptive())
    root.section("loop").fail("variant", refusal_of(Trait::binned, Trait::adaptive_method));
  if (spec.method.linear) check_linear(solver, spec);
  if (spec.is_float32() && spec.equations && spec.equations->extras().records)
    solver.fail("precision", "records need float64, which alone keeps their rows of one time in order");
  const std::size_t columns = spec.layout.further_columns();
  if (columns > limits::columns) {
    throw InputError(spec.message(
        fmt::format("{} columns of saved values, outputs and sensitivities are beyond the limit of {}; "
                    "save fewer times or firings, or take the sensitivities in several runs",
                    count_text(static_cast<std::int64_t>(columns)), count_text(limits::columns))));
  }
}

void apply_rules_of_samples(const Section& root, const CallerValues& given, std::int64_t written_samples,
                            RunSpec& spec) {
  refuse_endless_samples(root.section("solver"), given, spec);
  check_design(root.section("ensemble"), written_samples, spec);
  if (spec.has_common_draws && spec.sampling.order.sharing_points == 1)
    spec.warnings.emplace_back("common_draws has no effect, since no value has a grid or levels");
  if (std::string warning = short_pulse_warning(given, spec); !warning.empty())
    spec.warnings.push_back(std::move(warning));
  if (const std::int64_t points =
          grid_size(spec.values, spec.layout.value_names(), spec.sampling.order.subjects);
      points > 1 && spec.samples.first == 0 && spec.samples.size < points) {
    spec.warnings.push_back(
        fmt::format("the grid has {} points, and the samples cover only the first {}; leave "
                    "ensemble.samples out for all",
                    count_text(points), count_text(spec.samples.size)));
  }
  // Many saved times make a sample large, and the default batch is then smaller.
  constexpr std::int64_t most_default_bytes = 600 << 20;
  const std::int64_t sample_bytes = spec.sample_bytes();
  while (!spec.gives("loop.batch_size") && spec.batch_size * sample_bytes > most_default_bytes)
    spec.batch_size /= 2;
}

}  // namespace covey
