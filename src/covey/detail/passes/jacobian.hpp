#pragma once

#include <optional>

#include "covey/detail/methods/sparse_pattern.hpp"
#include "covey/detail/passes/model_graph.hpp"

namespace covey::passes {

struct Jacobian {
  NodeIds rows;  ///< as Function::jacobian writes them
  std::optional<SparsePattern> pattern;
  int hubs = 0;
};

/// It is sparse where that saves work. Throws InputError beyond limits::matrix_entries.
Jacobian jacobian_of(ModelGraph& model, bool uses_time, bool may_be_sparse);

/// Whether a stiff method would take the sparse LU for this model.
bool has_sparse_jacobian(const Equations& equations);

}  // namespace covey::passes
