#pragma once

#include <string>

namespace covey::simulated {

/// An H100's, under Kokkos.
inline constexpr std::size_t scratch_limit = 40'000;

/// Lets the caller touch device memory, in the floating-point mode of a GPU, until as many `leave_device`.
void enter_device();
void leave_device();

/// The next launch of thread groups does nothing, as a real one that fails, and leaves this reason to be
/// asked for.
void fail_next_launch(const std::string& reason);

/// These go round a thread group's work, and the first says whether to do it. The Serial back end runs thread
/// groups in order.
bool begin_group(int thread_group);
void end_group(int thread_group, int groups);

}  // namespace covey::simulated
