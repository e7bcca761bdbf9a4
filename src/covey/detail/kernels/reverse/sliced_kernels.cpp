#include "covey/detail/kernels/reverse/sliced_kernels.hpp"

#include <algorithm>
#include <future>

#include "covey/detail/base/error.hpp"

namespace covey::reverse {

void SlicedKernels::advance_binned(const Launch& launch) {
  if (launch.starts) {
    next_ = 0;
    slice_ = size();
    may_be_long_ = false;
    abandoned_at_ = -1;
    if (launch.budget != INT32_MAX) {
      constexpr std::int64_t steps_of_a_lane = 1 << 22;
      const Survey counts = survey(size());
      const std::int64_t sample_cost = (counts.total / size() + 1) * step_cost();
      const std::int64_t turns =
          std::clamp<std::int64_t>(steps_of_a_lane / sample_cost, 1, divide_up(size(), resident_lanes()));
      slice_ = static_cast<int>(Kokkos::min<std::int64_t>(turns * resident_lanes(), size()));
      may_be_long_ = counts.longest > 4 * steps_of_a_lane / step_cost() / turns;
    }
  }
  const Range entries = Range{next_, size()}.part(0, slice_);
  // A slice is abandoned only once, so that a caller who pauses at every look still comes to an end.
  if (can_launch_from_any_thread && packed() && may_be_long_ && is_wanted_ && abandoned_at_ != next_) {
    if (!sweep_while_wanted(entries)) return;
  } else {
    sweep(entries);
  }
  next_ = entries.end;
}

// The observer must stay on the caller's thread, where Python sees its signals. So the sweep gets another.
bool SlicedKernels::sweep_while_wanted(Range entries) {
  const Counters before = launcher().read();
  std::future<void> swept = std::async(std::launch::async, [&] {
    sweep(entries);
    launcher().space().fence("covey::kernels::reverse");
  });
  const auto abandon = [&] {
    abandoned_ = true;
    swept.wait();
    abandoned_ = false;
    abandoned_at_ = entries.begin;
    *launcher().counters() = before;
  };
  try {
    while (swept.wait_for(std::chrono::milliseconds(100)) == std::future_status::timeout) {
      if (is_wanted_()) continue;
      abandon();
      return false;
    }
  } catch (...) {
    abandon();
    throw;
  }
  swept.get();
  return true;
}

void SlicedKernels::record(const Launch& /*launch*/, int /*count*/) {
  throw InputError("a gradient cannot be recorded as a graph");
}

std::int64_t SlicedKernels::take_over() { throw InputError("a gradient cannot be taken over: call run"); }

}  // namespace covey::reverse
