#pragma once

#include "covey/detail/kernels/stepwise/output_io.hpp"

namespace covey::stepwise {

/// Rows that the planes keep between launches. `Known` is their greatest number, as for Rows.
template <class System, int Known, bool IsCopy = !System::is_known || System::fits_in_registers>
class KeptRows {
 public:
  using T = typename System::T;
  using Planes = const Address<typename System::Real>*;

  KOKKOS_FUNCTION KeptRows(Arena<T>& arena, Planes planes, int count)
      : rows_(arena, count), planes_(planes), count_(count) {}

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int k) { return rows_[k]; }

  KOKKOS_FORCEINLINE_FUNCTION void load(int i, int lane) {
    for_each_index<Known>(count_, [&](int k) { set_lane(rows_[k], lane, planes_[k].data[i]); });
  }
  KOKKOS_FORCEINLINE_FUNCTION void store(int i, int lane) {
    for_each_index<Known>(count_, [&](int k) { planes_[k].data[i] = lane_of(rows_[k], lane); });
  }

 private:
  Rows<T, Known> rows_;
  Planes planes_;
  int count_;
};

/// A GPU's thread with a large model works in the planes themselves, since a copy would lie in memory too.
template <class System, int Known>
class KeptRows<System, Known, false> {
 public:
  using T = typename System::T;

  KOKKOS_FUNCTION KeptRows(Arena<T>& /*arena*/, const Address<T>* planes, int /*count*/) : planes_(planes) {}

  KOKKOS_FORCEINLINE_FUNCTION T& operator[](int k) { return planes_[k].data[sample_]; }
  KOKKOS_FORCEINLINE_FUNCTION void load(int i, int /*lane*/) { sample_ = i; }
  KOKKOS_FORCEINLINE_FUNCTION void store(int /*i*/, int /*lane*/) {}

 private:
  const Address<T>* planes_;
  int sample_ = 0;
};

}  // namespace covey::stepwise
