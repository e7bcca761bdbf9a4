#include "covey/arrays/products.hpp"

#include "covey/detail/simd/matrix.hpp"

namespace covey::arrays {

/// A lane holds one whole product, as it does in a linear model's step.
struct Matvec4 {
  const float* matrices;
  const float* vectors;
  float* products;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION void at(std::int64_t i) const {
    const Vec<T, 16> matrix = dealt<T, 16>(matrices + 16 * i);
    const Vec<T, 4> zero{T(-0.0), T(-0.0), T(-0.0), T(-0.0)};
    const Vec<T, 4> product = add_product(zero, matrix.values, dealt<T, 4>(vectors + 4 * i));
    float rows[4][lanes<T>];
    for (int row = 0; row < 4; ++row) store(product[row], rows[row]);
    float* to = products + 4 * i;
    for (int lane = 0; lane < lanes<T>; ++lane) {
      for (int row = 0; row < 4; ++row) to[4 * lane + row] = rows[row][lane];
    }
  }

 private:
  template <class T>
  static constexpr int lanes = sizeof(T) / sizeof(float);  // NOLINT(bugprone-sizeof-expression)

  /// Entry k of each lane's N numbers. The compiler turns this loop into shuffles.
  template <class T, int N>
  KOKKOS_FORCEINLINE_FUNCTION static Vec<T, N> dealt(const float* from) {
    float rows[N][lanes<T>];
    for (int lane = 0; lane < lanes<T>; ++lane) {
      COVEY_UNROLL
      for (int k = 0; k < N; ++k) rows[k][lane] = from[N * lane + k];
    }
    Vec<T, N> entries;
    COVEY_UNROLL
    for (int k = 0; k < N; ++k) entries[k] = load<T>(rows[k]);
    return entries;
  }
};

void saxpy(const Space& space, std::int64_t length, float a, const float* x, float* y, Threads threads) {
  static const std::string label = "covey::arrays::saxpy";
  Lanewise<float, Saxpy>(space, {a, x, y}, length, y, 4, threads).launch(space, label);
}

void matvec4(const Space& space, std::int64_t count, const float* matrices, const float* vectors,
             float* products) {
  static const std::string label = "covey::arrays::matvec4";
  Lanewise<float, Matvec4>(space, {matrices, vectors, products}, count, nullptr, 100).launch(space, label);
}

}  // namespace covey::arrays
