#include "covey/detail/cells/same_problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "covey/detail/base/error.hpp"

namespace covey::cells {

void require_same_problem(const Ranks& ranks, const Layout& layout, std::uint64_t model_fingerprint,
                          const Solver& method, std::size_t real_bytes) {
  if (ranks.size() == 1) return;
  const Names own{
      fmt::format("{} {} {}", joined(layout.states), joined(layout.parameters), model_fingerprint),
      fmt::format("{} {} {} {} {} {} {} {} {} {}", name_of(method.scheme), method.dt, method.rtol,
                  method.atol, fmt::join(method.atol_by_state, ","), method.max_dt, method.max_steps,
                  method.scales_atol, method.allowed_error, real_bytes)};
  const Names roots = ranks.from_root(own);
  ranks.on_all([&] {
    if (own == roots) return;
    throw InputError(
        fmt::format("rank {} has another {} than rank 0; cells move between ranks, so all need the same",
                    ranks.rank(), own[0] != roots[0] ? "model" : "method, tolerance or precision"));
  });
}

}  // namespace covey::cells
