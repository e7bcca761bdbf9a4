#pragma once

// covey/detail/kernels/launch/warp.hpp on the simulated GPU.

#include "simulated_gpu/fibers.hpp"

namespace covey::warp {

template <class T>
T from_rank(T value, int rank) {
  return static_cast<T>(
      simulated::meet(simulated::Scope::warp, simulated::Purpose::shuffle, value).values.at(rank));
}

inline int max(int value) {
  return static_cast<int>(simulated::meet(simulated::Scope::warp, simulated::Purpose::max, value).largest);
}

inline std::int64_t sum(std::int64_t value) {
  return simulated::meet(simulated::Scope::warp, simulated::Purpose::sum, value).sums_before.back();
}

inline int count(bool holds) { return static_cast<int>(sum(int{holds})); }

inline int count_off(int* counter) { return (*counter)++; }

inline void barrier() { simulated::meet(simulated::Scope::warp, simulated::Purpose::barrier, 0); }

}  // namespace covey::warp
