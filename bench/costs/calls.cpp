#include "calls.hpp"

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas3_gemm.hpp>

#include "operations.hpp"

namespace covey::costs {
namespace {

template <class Work>
int checked_call(std::int64_t size, std::initializer_list<float*> arrays, Work work) noexcept try {
  if (size < 0 || std::ranges::count(arrays, nullptr) > 0) return 1;
  static const std::string label = "covey::bench::call";
  const Space space;
  work(space);
  space.fence(label);
  return 0;
} catch (const std::exception&) {
  return 1;
}

}  // namespace

void blas_axpy(const Space& space, float a, const Plane<float>& x, const Plane<float>& y) {
  KokkosBlas::axpy(space, a, x, y);
}

void blas_gemm(const Space& space, const char* a_op, const char* b_op, std::int64_t side, float* a, float* b,
               float* product) {
  using Matrix = Kokkos::View<float**, Kokkos::LayoutRight, Space, Kokkos::MemoryUnmanaged>;
  KokkosBlas::gemm(space, a_op, b_op, 1.0F, Matrix(a, side, side), Matrix(b, side, side), 0.0F,
                   Matrix(product, side, side));
}

}  // namespace covey::costs

int cost_add(std::int64_t length, float* a, float* b, float* sum) {
  using Floats = covey::Plane<float>;
  return covey::costs::checked_call(length, {a, b, sum}, [&](const covey::Space& space) {
    covey::arrays::apply(space, covey::costs::Add{}, std::array{Floats(a, length), Floats(b, length)},
                         Floats(sum, length));
  });
}

int cost_product(std::int64_t side, float* a, float* b, float* product) {
  return covey::costs::checked_call(side, {a, b, product}, [&](const covey::Space& space) {
    covey::costs::blas_gemm(space, "N", "N", side, a, b, product);
  });
}

int cost_start() {
  if (!covey::on_cpu) return 1;
  if (!Kokkos::is_initialized())
    Kokkos::initialize(Kokkos::InitializationSettings().set_disable_warnings(true));
  return 0;
}
