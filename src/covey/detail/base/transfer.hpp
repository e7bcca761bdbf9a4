#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "covey/detail/base/device.hpp"

namespace covey {

/// Copies `host` into a plane of its size, complete on return.
template <class Host, class T>
void upload(const Space& space, const Host& host, const Plane<T>& plane) {
  if constexpr (on_cpu) {
    space.fence("covey::transfer::upload");
    std::copy_n(host.data(), host.size(), plane.data());
  } else {
    Kokkos::deep_copy(space, plane, Kokkos::View<const T*, Kokkos::HostSpace>(host.data(), host.size()));
    wait_for(space, "covey::transfer::upload");
  }
}

/// A new plane that holds a copy of `host`.
template <class Host, class T = std::remove_const_t<typename Host::value_type>>
Plane<T> uploaded(const Space& space, const std::string& label, const Host& host) {
  const Plane<T> plane = allocate_plane<T>(space, label, host.size());
  upload(space, host, plane);
  return plane;
}

/// Makes `host` a copy of the plane as the work queued on `space` leaves it.
template <class T>
void download(const Space& space, const Plane<T>& plane, std::vector<T>& host) {
  host.resize(plane.size());
  if constexpr (on_cpu) {
    space.fence("covey::transfer::download");
    std::copy_n(plane.data(), plane.size(), host.data());
  } else {
    Kokkos::deep_copy(space, Kokkos::View<T*, Kokkos::HostSpace>(host.data(), host.size()), plane);
    wait_for(space, "covey::transfer::download");
  }
}

}  // namespace covey
