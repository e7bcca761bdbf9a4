#pragma once

#include <cstdint>

namespace covey::codegen {

enum class CompileMode : std::uint8_t { automatic, never, always };

/// From COVEY_COMPILE. Throws InputError for a value that it does not know.
CompileMode compile_mode();

/// Makes `always` the default of this process and its children, so that a benchmark times one kind of code.
/// Call it before any thread starts.
void compile_before_timing();

}  // namespace covey::codegen
