#pragma once

// The one way from a model to its programs, for a CPU and a GPU alike.

#include <optional>

#include "covey/detail/codegen/program.hpp"
#include "covey/detail/equations/equations.hpp"
#include "covey/detail/methods/solver.hpp"

namespace covey::codegen {

/// All that a model's code depends on.
struct Request {
  const Equations* equations = nullptr;
  passes::Purpose purpose;
  std::vector<int> sensitivity_inputs{};
  /// Asks for the model's adjoint in its place, with weights for these parameters.
  std::optional<std::vector<int>> adjoint_parameters = std::nullopt;
};

inline passes::Purpose purpose_of(const Solver& solver, const Layout& layout, bool float32) {
  return {.scheme = solver.scheme,
          .taylor_order = solver.taylor_order(),
          .saves_times = layout.watches_times(),
          .linear = solver.linear,
          .float32 = float32};
}

struct ModelPrograms {
  Outline outline;
  Programs programs;
};

/// Throws InputError if the model is too large for its purpose.
ModelPrograms programs_for(const Request& request);

}  // namespace covey::codegen
