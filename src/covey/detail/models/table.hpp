#pragma once

#include <stdexcept>

#include "covey/detail/models/interpolation.hpp"
#include "covey/detail/models/recorded.hpp"
#include "covey/detail/simd/lookup.hpp"

namespace covey {

/// A table for a model in C++, which it declares `static constexpr` inside the function that reads it.
/// Abscissae that do not rise stop the compiler.
template <int Rows>
class Table {
 public:
  constexpr Table(const double (&x)[Rows], const double (&y)[Rows],
                  Interpolation kind = Interpolation::linear)
      : degree_(degree_of(kind)) {
    for (int passed = 0; passed <= Rows; ++passed) {
      if (passed > 1 && !(x[passed - 2] < x[passed - 1]))
        throw std::invalid_argument("the abscissae of a table must rise");
      const interpolation::Piece piece = interpolation::piece(x, y, kind, passed);
      numbers_[passed] = piece.origin;
      for (int power = 0; power < 4; ++power) numbers_[column(power) + passed] = piece.coefficients[power];
    }
  }

  template <class T>
  KOKKOS_FUNCTION T operator()(const T& x) const {
    const T row = row_of(x);
    const T distance = x - entry(row, 0);
    T sum = entry(row, column(degree_));
    for (int power = degree_ - 1; power >= 0; --power) sum = fma(sum, distance, entry(row, column(power)));
    return sum;
  }

 private:
  static constexpr int size = 5 * (Rows + 1);
  KOKKOS_FUNCTION static constexpr int column(int power) { return (power + 1) * (Rows + 1); }

  template <class T>
  KOKKOS_FUNCTION T row_of(const T& x) const {
    if constexpr (std::is_same_v<T, Recorded>) {
      int first = 0;
      KOKKOS_IF_ON_HOST((first = Recording::add_table(numbers_);))
      return Recorded::of("table row", x, first, Rows);
    } else {
      return table_row(TableNumbers<double>{numbers_, size}, x, T(0), T(Rows));
    }
  }

  template <class T>
  KOKKOS_FUNCTION T entry(const T& row, int offset) const {
    if constexpr (std::is_same_v<T, Recorded>) {
      return Recorded::of("table entry", row, offset, row);
    } else {
      return table_entry(TableNumbers<double>{numbers_, size}, row, T(offset));
    }
  }

  int degree_;
  /// The origins of the pieces, which after the first are the abscissae, and then their coefficients.
  double numbers_[size] = {};
};

}  // namespace covey
