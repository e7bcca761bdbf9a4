#pragma once

#include "covey/typed/c_source.hpp"

namespace covey::typed {

/// Whether compiled code gives the interpreter's bits on one set of arguments. Any compiler may have made it,
/// among them one whose wrapper adds options for fast, loose arithmetic.
bool agrees_with_interpreter(CompiledFunction compiled, const Program& program, const RowType& type);

}  // namespace covey::typed
