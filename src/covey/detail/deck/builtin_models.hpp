#pragma once

#include "covey/detail/ensemble/layout.hpp"

namespace covey {

/// What is known of a built-in model without Kokkos.
struct BuiltinModel {
  std::string name;
  Layout layout;
  int derivative_instructions;
  int derivative_additions;
};

const std::vector<BuiltinModel>& builtin_models();

/// False in the Python package, which treats them as it does typed equations.
bool has_builtin_kernels();

}  // namespace covey
