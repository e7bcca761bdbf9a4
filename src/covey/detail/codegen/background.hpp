#pragma once

#include <functional>

#include "covey/detail/codegen/toolchain.hpp"

namespace covey::codegen {

/// Starts `job` on a thread of its own, unless another is still at work. Its Waiting throws once the process
/// is ending, which waits only for that. A child after `fork` has no job at work.
void try_in_background(std::function<void(const Waiting&)> job) noexcept;

}  // namespace covey::codegen
