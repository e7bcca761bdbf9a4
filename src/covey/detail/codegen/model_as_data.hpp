#pragma once

// From a model's graph to the table that a CPU's kernels call. It exists only on a CPU.

#include "covey/detail/codegen/model_cache.hpp"
#include "covey/detail/codegen/request.hpp"
#include "covey/detail/equations/equations.hpp"
#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/methods/model_table.hpp"

namespace covey::codegen {

struct ModelAsData {
  std::shared_ptr<const ModelTable> model;
  std::shared_ptr<ModelLoader> loader;
};

/// For one plan. The programs, and their compiled code, are shared with recent requests of the same kind.
ModelAsData model_as_data(const Request& request, const Waiting& waiting);

/// Where its compiled code belongs. Throws as cached_in_c does.
CachedModel cached_model(const Request& request, bool for_plain_loop);

}  // namespace covey::codegen
