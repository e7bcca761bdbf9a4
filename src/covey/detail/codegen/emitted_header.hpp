#pragma once

// What `covey emit` writes: a typed model as a C++ header. It holds the model's text, from which the library
// learns its names and its pattern again, and its programs for a CPU and for a GPU.

#include "covey/detail/codegen/request.hpp"

namespace covey::codegen {

/// The header defines `covey::emitted::NAME()`, which gives the Equations. `name` must be an identifier.
std::string emitted_header(const Request& request, std::string_view name);

/// The class `Code` for a CPU, on the parts in emitted.hpp.
std::string cpu_class(const ModelPrograms& model, const passes::Purpose& purpose);

}  // namespace covey::codegen
