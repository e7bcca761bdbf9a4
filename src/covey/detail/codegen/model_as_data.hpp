#pragma once

// From a model's graph to the table that a CPU's kernels call. It exists only on a CPU.

#include "covey/detail/codegen/model_cache.hpp"
#include "covey/detail/codegen/model_source.hpp"
#include "covey/detail/equations/equations.hpp"
#include "covey/detail/kernels/table/function_table.hpp"

namespace covey::codegen {

/// All that a model's table depends on.
struct Request {
  const Equations* equations = nullptr;
  std::string builtin{};  ///< a model's name, in place of equations
  KernelChoice choice;
  std::vector<int> sensitivity_inputs{};
  /// Asks for the model's adjoint in its place, with weights for these parameters.
  std::optional<std::vector<int>> adjoint_parameters = std::nullopt;
};

struct ModelAsData {
  std::shared_ptr<const table::Model> model;
  std::shared_ptr<ModelLoader> loader;
};

/// For one plan. The programs, and their compiled code, are shared with recent requests of the same kind.
ModelAsData model_as_data(const Request& request, const Waiting& waiting);

/// Where its compiled code belongs. Throws as cached_in_c does.
CachedModel cached_model(const Request& request, bool for_plain_loop);

}  // namespace covey::codegen
