#pragma once

#include <string>

#include "covey/detail/codegen/printer.hpp"
#include "covey/detail/codegen/row_type.hpp"

namespace covey::codegen {

/// The one symbol of compiled programs: an array with a CompiledFunction for each.
inline constexpr const char* c_entry_point = "covey_functions";

using CompiledFunction = void (*)(const void* const* arguments, void* scratch, const void* library, int from,
                                  int to, int packs);

/// C without headers, on the vector types of GCC and Clang. It holds no text of the user's.
std::string c_source(const Programs& programs, const RowType& type);

/// That source in translation units of a bounded size, so that a compiler's memory is bounded too.
std::vector<std::string> units_of(std::string_view source);

/// The compiler's options for it.
Names c_flags(const RowType& type);

}  // namespace covey::codegen
