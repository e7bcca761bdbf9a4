#pragma once

#include "covey/detail/codegen/model_as_data.hpp"

namespace covey::codegen {

/// The C++ of a model and its kernels, which a GPU's build compiles in place of a table.
std::string gpu_source(const Request& request, const Layout& layout);

/// About what a thread of the watched kernels needs.
std::int64_t gpu_stack_bytes(const Layout& layout, Scheme scheme, bool float32);

}  // namespace covey::codegen
