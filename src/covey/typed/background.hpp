#pragma once

#include <functional>

#include "covey/equations/toolchain.hpp"

namespace covey::typed {

/// Starts `job` on a thread of its own, unless another is still at work. Its Waiting throws once the process
/// is ending, which waits only for that. A child after `fork` has no job at work.
void try_in_background(std::function<void(const equations::Waiting&)> job) noexcept;

}  // namespace covey::typed
