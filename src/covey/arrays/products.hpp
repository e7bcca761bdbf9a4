#pragma once

// Small products on floats in the device's memory, of any length and alignment. They are queued on `space`.

#include "covey/detail/arrays/lanewise.hpp"

namespace covey::arrays {

struct Saxpy {
  float a;
  const float* x;
  float* y;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void at(std::int64_t i) const {
    store(covey::fma(T(a), load<T>(x + i), load<T>(y + i)), y + i);
  }
};

/// y = a * x + y, with one rounding.
void saxpy(const Space& space, std::int64_t length, float a, const float* x, float* y,
           Threads threads = Threads::automatic);

/// `count` products of a 4x4 matrix, stored row by row, and a vector. `products` may be `vectors`.
void matvec4(const Space& space, std::int64_t count, const float* matrices, const float* vectors,
             float* products);

}  // namespace covey::arrays
