#pragma once

#include "covey/detail/codegen/request.hpp"

namespace covey::codegen {

struct GpuSource {
  /// C++ for the model and its kernels. It is made from the graph alone, so no name or other text of the
  /// user's is in it, and no setting that can change without a new compilation.
  std::string text;
  Outline outline;
  std::uint64_t hash;  ///< of its gpu_class
};

/// Throws InputError if a GPU could not compile or launch it.
GpuSource gpu_source(Request request);

/// About the most that a thread needs. A small model needs far less, since it lies in registers.
std::int64_t gpu_stack_bytes(const Shape& shape, const passes::Purpose& purpose);

/// The class `Code`, as ThreadSystem takes it.
std::string gpu_class(const ModelPrograms& model, const passes::Purpose& purpose);

}  // namespace covey::codegen
