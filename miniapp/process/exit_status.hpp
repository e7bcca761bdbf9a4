#pragma once

namespace covey::app {

inline constexpr int exit_done = 0;
inline constexpr int exit_failed = 1;
inline constexpr int exit_bad_input = 2;
/// It saved a checkpoint and stopped early: EX_TEMPFAIL.
inline constexpr int exit_stopped = 75;

}  // namespace covey::app
