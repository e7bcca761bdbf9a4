#pragma once

#include <string>

#include "covey/detail/codegen/row_type.hpp"

namespace covey::codegen {

/// A compiler's time grows faster than the length of a function, so a longer program is cut into pieces.
inline constexpr int longest_whole = 1200;

/// The one symbol of compiled programs: an array with a CompiledFunction for each.
inline constexpr const char* c_entry_point = "covey_functions";

using CompiledFunction = void (*)(const void* const* arguments, void* scratch, const void* library, int from,
                                  int to, int packs);

/// C without headers, on the vector types of GCC and Clang. It holds no text of the user's.
std::string c_source(const Programs& programs, const RowType& type);

/// The compiler's options for it.
Names c_flags(const RowType& type);

/// Whether the compiled function uses the program's scratch rows.
inline bool needs_scratch(const Program& program) { return program.instructions.size() > longest_whole; }

}  // namespace covey::codegen
