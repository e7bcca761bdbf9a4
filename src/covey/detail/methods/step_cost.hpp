#pragma once

#include <cstdint>

#include "covey/detail/methods/methods.hpp"

namespace covey {

/// The multiply, add and FMA instructions that a step needs, without step control or a Jacobian. The ceiling,
/// in sample-steps a second, is the FMA rate over this. `sparse_work` is that of a sparse
/// factorisation and its solutions; without it they are dense.
int step_instructions(Scheme scheme, int states, int derivative_instructions, std::int64_t sparse_work = 0);
/// How many of those instructions are plain additions.
int step_additions(Scheme scheme, int states, int derivative_additions);
/// What watching one condition adds to a step, roughly.
inline constexpr int condition_instructions = 20;

/// The useful floating-point operations of an explicit method's step, with an FMA counted as two.
int step_flops(Scheme scheme, int states, int derivative_flops);

}  // namespace covey
