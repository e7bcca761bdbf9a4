#pragma once

#include <algorithm>
#include <vector>

#include "covey/detail/base/host_threads.hpp"
#include "covey/detail/base/space.hpp"

namespace covey {

inline constexpr std::size_t host_part_size = 1 << 9;

/// `work(begin, end)` of each part of `0..size`, on all the host's threads.
template <class Work>
auto map_host_parts(const std::string& label, std::size_t size, Work work) {
  std::vector<decltype(work(0, 0))> results(divide_up(size, host_part_size));
  for_each_on_host(label, results.size(), [&](std::size_t part) {
    results[part] = work(part * host_part_size, std::min((part + 1) * host_part_size, size));
  });
  return results;
}

}  // namespace covey
