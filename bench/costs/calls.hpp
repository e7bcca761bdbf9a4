#pragma once

// The ladder's calls that C++ and Python both make, and all that the suites use of KokkosBlas, which is slow
// to compile.

#include <cstdint>

#include "covey/detail/base/space.hpp"

/// On memory of the device, and complete on return. They return 0, or 1 on failure.
extern "C" {
int cost_add(std::int64_t length, float* a, float* b, float* sum);
/// The matrices are square, and stored row by row.
int cost_product(std::int64_t side, float* a, float* b, float* product);
/// For a caller that has no Kokkos of its own.
int cost_start();
}

namespace covey::costs {

void blas_axpy(const Space& space, float a, const Plane<float>& x, const Plane<float>& y);

/// Queues op(a) * op(b), where an op is "N", or "T" for the transpose.
void blas_gemm(const Space& space, const char* a_op, const char* b_op, std::int64_t side, float* a, float* b,
               float* product);

}  // namespace covey::costs
