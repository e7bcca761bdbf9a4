#pragma once

// The two ways in which a model reads its tables, for any number type. Neither has a derivative.

#include "covey/detail/base/table_numbers.hpp"
#include "covey/detail/simd/math.hpp"

namespace covey {

/// `function` of each lane's values. Dual or taped numbers give one that does not move.
template <class Function, class T, class... More>
KOKKOS_FORCEINLINE_FUNCTION T of_each_value(const Function& function, const T& x, const More&... more) {
  if constexpr (std::is_floating_point_v<T>) {
    return function(x, more...);
  } else if constexpr (requires { x.value; }) {
    T still(0);
    still.value = of_each_value(function, x.value, more.value...);
    return still;
  } else {
    struct Lanes {
      decltype(first_lane(x)) values[T::lanes];
    };
    const auto lanes_of = [](const T& pack) {
      Lanes lanes;
      pack.store(lanes.values);
      return lanes;
    };
    const auto apply = [&](Lanes first, const auto&... others) {
      for (int k = 0; k < T::lanes; ++k) first.values[k] = function(first.values[k], others.values[k]...);
      return T::load(first.values);
    };
    return apply(lanes_of(x), lanes_of(more)...);
  }
}

/// `first`, plus how many of the `count` rising numbers after that position are at most x. A lane that holds
/// no sample may ask for any place.
template <class T, class Number>
KOKKOS_FORCEINLINE_FUNCTION T table_row(TableNumbers<Number> table, const T& x, const T& first,
                                        const T& count) {
  const auto search = [=](auto value, auto from, auto length) {
    using Real = decltype(value);
    if (!(from >= 0 && length >= 0 && from + length < static_cast<Real>(table.count))) return Real(0);
    auto row = static_cast<int>(from);
    for (int left = static_cast<int>(length) + 1; left > 1; left -= left / 2)
      row += static_cast<Real>(table.numbers[row + left / 2]) <= value ? left / 2 : 0;
    return static_cast<Real>(row);
  };
  return of_each_value(search, x, first, count);
}

/// The number `offset` places after a row.
template <class T, class Number>
KOKKOS_FORCEINLINE_FUNCTION T table_entry(TableNumbers<Number> table, const T& row, const T& offset) {
  const auto read = [=](auto place) {
    using Real = decltype(place);
    const bool exists = place >= 0 && place < static_cast<Real>(table.count);
    return static_cast<Real>(table.numbers[exists ? static_cast<int>(place) : 0]);
  };
  return of_each_value(read, row + offset);
}

}  // namespace covey
