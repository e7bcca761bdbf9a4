#pragma once

// This header has no Kokkos in it.

#include <functional>
#include <string>

namespace covey {

/// Calls `work` for each number below `count`, on all the host's threads if Kokkos is running. It must not
/// throw.
void for_each_on_host(const std::string& label, std::size_t count,
                      const std::function<void(std::size_t)>& work);

}  // namespace covey
