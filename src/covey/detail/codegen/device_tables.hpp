#pragma once

#include "covey/detail/base/table_numbers.hpp"
#include "covey/detail/base/transfer.hpp"
#include "covey/detail/codegen/host_tables.hpp"

namespace covey::codegen {

/// Holds a model's TableNumbers in the device's memory.
template <class Real>
struct DeviceTables {
  Plane<Real> plane;

  static DeviceTables of(const Space& space, const Equations& model) {
    const auto numbers = table_numbers_of<Real>(model);
    return {numbers->empty() ? Plane<Real>() : uploaded(space, "covey::kernels::tables", *numbers)};
  }

  TableNumbers<Real> numbers() const { return {plane.data(), plane.extent_int(0)}; }
};

}  // namespace covey::codegen
