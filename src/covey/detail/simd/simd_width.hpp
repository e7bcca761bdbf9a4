#pragma once

namespace covey {

/// The float64 lanes in a register of the library that is loaded, which may be wider than its caller's. It is
/// 1 on a GPU.
int simd_width();

}  // namespace covey
