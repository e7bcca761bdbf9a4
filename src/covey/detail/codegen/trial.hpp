#pragma once

#include "covey/detail/codegen/c_source.hpp"

namespace covey::codegen {

/// Whether compiled code gives the interpreter's bits on one set of arguments. Any compiler may have made it,
/// among them one whose wrapper adds options for fast, loose arithmetic.
bool agrees_with_interpreter(CompiledFunction compiled, const Program& program, const RowType& type);

}  // namespace covey::codegen
