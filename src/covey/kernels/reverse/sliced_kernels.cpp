#include "covey/kernels/reverse/sliced_kernels.hpp"

#include "covey/base/error.hpp"

namespace covey::reverse {

void SlicedKernels::advance_binned(const Launch& launch) {
  if (launch.starts) {
    next_ = 0;
    slice_ = size();
    if (launch.budget != INT32_MAX && size() > resident_lanes()) {
      constexpr std::int64_t steps_of_a_lane = 1 << 22;
      const std::int64_t sample_cost = (survey(size()).total / size() + 1) * step_cost();
      const std::int64_t turns = Kokkos::max<std::int64_t>(steps_of_a_lane / sample_cost, 1);
      slice_ = static_cast<int>(Kokkos::min<std::int64_t>(turns * resident_lanes(), size()));
    }
  }
  const Range entries = Range{next_, size()}.part(0, slice_);
  next_ = entries.end;
  sweep(entries);
}

void SlicedKernels::record(const Launch& /*launch*/, int /*count*/) {
  throw InputError("a gradient cannot be recorded as a graph");
}

std::int64_t SlicedKernels::take_over() { throw InputError("a gradient cannot be taken over: call run"); }

}  // namespace covey::reverse
