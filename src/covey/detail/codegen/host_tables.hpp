#pragma once

#include <type_traits>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/equations.hpp"

namespace covey::codegen {

/// The numbers of a model's tables in a run's precision. Throws InputError if that cannot count them.
template <class Real>
std::shared_ptr<const std::vector<Real>> table_numbers_of(const Equations& model) {
  const std::shared_ptr<const std::vector<double>>& numbers = model.graph().numbers();
  if constexpr (std::is_same_v<Real, double>) {
    return numbers;
  } else {
    if (std::ssize(*numbers) > limits::exact_count) {
      throw InputError("in float32 the tables and schedules are beyond the limit of " +
                       count_text(limits::exact_count) + " numbers; take float64");
    }
    return std::make_shared<const std::vector<Real>>(numbers->begin(), numbers->end());
  }
}

}  // namespace covey::codegen
