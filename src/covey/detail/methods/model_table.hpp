#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "covey/detail/methods/methods.hpp"
#include "covey/detail/methods/sparse_pattern.hpp"
#include "covey/detail/models/functions.hpp"
#include "covey/detail/models/trigger.hpp"

namespace covey {

/// All that the kernels need to know of a model, but for its code.
struct Outline : Shape {
  Watches watches;
  std::vector<int> started;  ///< the states that Function::start gives
  std::optional<SparsePattern> pattern;
};

/// A model as a CPU's kernels take it. Its rows are a whole bank, or a lone number in the plain loop.
struct ModelTable {
  Outline shape;
  std::shared_ptr<const FunctionTable> bank, lone;
};

/// Whether a run takes many steps without a look at them, and so needs `fit` and `step`.
constexpr bool has_unwatched_steps(Scheme scheme, bool saves_times, const Features& features) {
  return scheme == Scheme::rk4 && !saves_times && features.stops == 0 && !features.has_instants();
}

}  // namespace covey
