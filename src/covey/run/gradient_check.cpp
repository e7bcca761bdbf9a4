#include "covey/run/gradient_check.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "covey/base/limits.hpp"

namespace covey {

std::optional<Solver> finer_sweep(const RunSpec& spec) {
  if (!spec.layout.has_t_end) return std::nullopt;
  Solver finer = spec.method;
  finer.max_steps = std::min(30 * finer.max_steps, limits::steps);
  finer.dt = finer.is_adaptive() ? 0 : finer.dt / 2;
  const double tightest = 100 * (spec.is_float32() ? FLT_EPSILON : DBL_EPSILON);
  finer.rtol = std::max(finer.rtol / 100, std::min(finer.rtol, tightest));
  finer.atol /= 100;
  for (double& atol : finer.atol_by_state) atol /= 100;
  return finer;
}

void compare_gradients(const RunSpec& spec, const SweptTwice& swept, Accuracy& accuracy) {
  const Names values = spec.layout.value_names();
  const std::vector<Inputs> inputs = inputs_of(spec, {swept.samples}, swept.read);
  std::string worst;
  double worst_error = spec.accuracy_tolerance();
  for (std::size_t k = 0; k < swept.by.size(); ++k) {
    const auto position = std::ranges::find(values, swept.by[k]) - values.begin();
    for (std::int64_t i = 0; i < swept.samples.size; ++i) {
      const double input = position < std::ssize(values) ? std::abs(inputs[i][position]) : 0;
      // As for a sensitivity: below this, doubling the input hardly changes the terms.
      const double least = 0.1 * swept.sizes[i] / std::max(1.0, input);
      const double fine = swept.fine[k][i];
      const double error = std::abs(swept.coarse[k][i] - fine) / std::max(std::abs(fine), least);
      if (!(error > worst_error)) continue;
      worst_error = error;
      worst = fmt::format("that by {} of sample {} is {:.6g}, but {:.6g}", in_quotes(swept.by[k]),
                          swept.samples.index_at(i), swept.coarse[k][i], fine);
    }
  }
  if (worst.empty() || spec.accuracy.chaotic) return;
  accuracy.worst = std::max(accuracy.worst, worst_error);
  accuracy.doubtful = std::max<std::int64_t>(accuracy.doubtful, 1);
  accuracy.warnings.push_back(fmt::format(
      "the accuracy of the gradient is in doubt: {} when it is repeated more finely; try a smaller solver.{}",
      worst, spec.method.is_adaptive() ? "rtol and atol" : "dt"));
}

}  // namespace covey
