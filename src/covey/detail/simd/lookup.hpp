#pragma once

// The two ways in which a model reads its tables, for any number type. Neither has a derivative.

#include "covey/detail/simd/math.hpp"

namespace covey {

/// `function` of each lane's value. A dual or taped number gives one that does not move.
template <class T, class Function>
KOKKOS_FORCEINLINE_FUNCTION T of_each_value(const Function& function, const T& x) {
  if constexpr (std::is_floating_point_v<T>) {
    return function(x);
  } else if constexpr (requires { x.value; }) {
    T still(0);
    still.value = of_each_value(function, x.value);
    return still;
  } else {
    decltype(first_lane(x)) values[T::lanes];
    x.store(values);
    for (auto& value : values) value = function(value);
    return T::load(values);
  }
}

/// `first`, plus how many of the `count` rising numbers after that position are at most x.
template <class T, class Number>
KOKKOS_FORCEINLINE_FUNCTION T table_row(const Number* numbers, const T& x, int first, int count) {
  const auto search = [=](auto value) {
    using Real = decltype(value);
    int row = first;
    for (int left = count + 1; left > 1; left -= left / 2)
      row += static_cast<Real>(numbers[row + left / 2]) <= value ? left / 2 : 0;
    return static_cast<Real>(row);
  };
  return of_each_value(search, x);
}

/// The number `offset` places after a row. A lane that holds no sample may have any row.
template <class T, class Number>
KOKKOS_FORCEINLINE_FUNCTION T table_entry(const Number* numbers, int size, const T& row, int offset) {
  const auto read = [=](auto value) {
    using Real = decltype(value);
    const bool exists = value >= 0 && value < static_cast<Real>(size - offset);
    return static_cast<Real>(numbers[exists ? static_cast<int>(value) + offset : 0]);
  };
  return of_each_value(read, row);
}

}  // namespace covey
