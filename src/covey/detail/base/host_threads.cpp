#include "covey/detail/base/host_threads.hpp"

#include "covey/detail/base/space.hpp"

namespace covey {

void for_each_on_host(const std::string& label, std::size_t count,
                      const std::function<void(std::size_t)>& work) {
  if (count < 2 || !Kokkos::is_initialized()) {
    for (std::size_t k = 0; k < count; ++k) work(k);
    return;
  }
  const Kokkos::DefaultHostExecutionSpace host;
  const Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::Schedule<Kokkos::Dynamic>> items(
      host, 0, static_cast<std::int64_t>(count), Kokkos::ChunkSize(1));
  Kokkos::parallel_for(label, items, [&](std::size_t k) { work(k); });
  host.fence(label);
}

}  // namespace covey
