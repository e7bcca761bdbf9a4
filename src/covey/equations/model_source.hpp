#pragma once

#include <string>

#include "covey/equations/equations.hpp"
#include "covey/steppers/solver.hpp"

namespace covey::equations {

/// The one function that a compiled model exports. typed_kernels.hpp has its type.
inline constexpr const char* entry_point = "covey_make_kernels";

/// C++ for the model and for the kernels of one method and precision. It is made from the graph alone, so no
/// name or other text of the user's is in it, and no setting that can change without a new compilation.
std::string model_source(const Equations& model, Scheme scheme, bool saves_times, bool float32);

/// The multiplies, adds and FMAs in one evaluation of the slopes.
int derivative_instructions(const Equations& model);

}  // namespace covey::equations
