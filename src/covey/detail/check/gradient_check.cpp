#include "covey/detail/check/gradient_check.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

namespace covey {

std::optional<Solver> finer_sweep(const RunSpec& spec, const CheckBudget& budget, std::size_t samples) {
  if (!spec.layout.has_t_end) return std::nullopt;
  Solver finer = spec.method;
  finer.max_steps = std::max<std::int64_t>(budget.steps_for(spec, samples), 1);
  const double factor = budget.is_tight() ? 10 : 100;
  finer.dt = finer.is_adaptive() ? 0 : finer.dt / 2;
  const double tightest = 100 * (spec.is_float32() ? FLT_EPSILON : DBL_EPSILON);
  finer.rtol = std::max(finer.rtol / factor, std::min(finer.rtol, tightest));
  finer.atol /= factor;
  for (double& atol : finer.atol_by_state) atol /= factor;
  return finer;
}

void compare_gradients(const RunSpec& spec, const SweptTwice& swept, Accuracy& accuracy) {
  const Names values = spec.layout.value_names();
  const std::vector<Inputs> inputs = inputs_of(spec, {swept.samples}, swept.read);
  std::string worst;
  std::set<std::int64_t> unfinished;
  double worst_error = spec.accuracy_tolerance();
  for (std::size_t k = 0; k < swept.by.size(); ++k) {
    const auto position = std::ranges::find(values, swept.by[k]) - values.begin();
    for (std::int64_t i = 0; i < swept.samples.size; ++i) {
      const double input = position < std::ssize(values) ? std::abs(inputs[i][position]) : 0;
      // As for a sensitivity: below this, doubling the input hardly changes the terms.
      const double least = 0.1 * swept.sizes[i] / std::max(1.0, input);
      const double fine = swept.fine[k][i];
      if (std::isnan(fine) && std::isfinite(swept.coarse[k][i])) unfinished.insert(swept.samples.index_at(i));
      const double error = std::abs(swept.coarse[k][i] - fine) / std::max(std::abs(fine), least);
      if (!(error > worst_error)) continue;
      worst_error = error;
      worst = fmt::format("that by {} of sample {} is {:.6g}, but {:.6g}", in_quotes(swept.by[k]),
                          swept.samples.index_at(i), swept.coarse[k][i], fine);
    }
  }
  if (!unfinished.empty()) {
    accuracy.warnings.push_back(
        fmt::format("the accuracy of the gradient is not known for {} of the {} samples that were picked, "
                    "the first being sample {}: "
                    "a finer repeat does not end within the check's budget",
                    unfinished.size(), swept.samples.size, *unfinished.begin()));
  }
  if (worst.empty() || spec.accuracy.chaotic) return;
  accuracy.worst = std::max(accuracy.worst, worst_error);
  accuracy.doubtful = std::max<std::int64_t>(accuracy.doubtful, 1);
  accuracy.warnings.push_back(fmt::format(
      "the accuracy of the gradient is in doubt: {} when it is repeated more finely; try a smaller solver.{}",
      worst, spec.method.is_adaptive() ? "rtol and atol" : "dt"));
}

}  // namespace covey
