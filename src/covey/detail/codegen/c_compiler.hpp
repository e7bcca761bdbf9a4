#pragma once

#include "covey/detail/codegen/model_cache.hpp"
#include "covey/detail/codegen/row_type.hpp"

namespace covey::codegen {

/// The programs' place in the cache, and the way to compile them with any C compiler that is found. Throws
/// as CachedModel does, and CompilerError if they are too large to be worth it.
CachedModel cached_in_c(const Programs& programs, const RowType& type);

}  // namespace covey::codegen
