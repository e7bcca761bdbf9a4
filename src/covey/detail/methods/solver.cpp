#include "covey/detail/methods/solver.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>

#include "covey/detail/base/limits.hpp"

namespace covey {

int Solver::taylor_order() const {
  if (scheme != Scheme::taylor) return 0;
  // Jorba and Zou's order, 1 - ln(tolerance) / 2, minimises the series' own work. Two more pay for the rest
  // of a step. It is even, so that few tolerances need code of their own.
  constexpr double lowest = 6;
  constexpr double highest = 22;
  const double tolerance = rtol > 0 ? rtol : largest_atol();
  return static_cast<int>(std::clamp(2 * std::ceil(1.5 - std::log(tolerance) / 4), lowest, highest));
}

SolverFault fault_in(const Solver& solver, bool float32) {
  const char* precision = float32 ? "float32" : "float64";
  const double least = float32 ? FLT_MIN : DBL_MIN;
  const double most = float32 ? FLT_MAX : DBL_MAX;
  const double epsilon = float32 ? FLT_EPSILON : DBL_EPSILON;
  const std::string in_range = fmt::format("it must be above 0 and within the range of {}", precision);
  if (!(solver.dt >= least && solver.dt <= most) && !(solver.dt == 0 && solver.is_adaptive())) {
    return {"dt", solver.dt, in_range};
  }
  if (solver.max_steps < 0 || solver.max_steps > limits::steps) {
    return {"max_steps", static_cast<double>(solver.max_steps),
            fmt::format("it must be 0 to {}", limits::steps)};
  }
  if (!solver.is_adaptive()) return {};
  if (!(solver.max_dt >= least)) return {"max_dt", solver.max_dt, in_range};
  if (solver.dt > solver.max_dt)
    return {"dt", solver.dt, fmt::format("it is above max_dt, {}", solver.max_dt)};
  std::vector<double> atols = solver.atol_by_state;
  atols.push_back(solver.atol);
  for (const double atol : atols) {
    if (!(atol >= 0 && atol <= most)) return {"atol", atol, "it must be finite, and 0 or more"};
  }
  if (!(solver.rtol >= epsilon && solver.rtol < 1) && !(solver.rtol == 0 && std::ranges::min(atols) > 0)) {
    return {
        "rtol", solver.rtol,
        fmt::format("it must be below 1 and at least {}'s {:.2g}, or be 0 with an atol", precision, epsilon)};
  }
  return {};
}

}  // namespace covey
