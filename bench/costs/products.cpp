#include "covey/arrays/products.hpp"

#include "calls.hpp"
#include "suite.hpp"

namespace covey::costs {
namespace {

constexpr float factor = 0.375F;

using Saxpy = void (*)(const Space& space, const Plane<float>& x, const Plane<float>& y);

/// The arrays start `offset` floats into their cache lines.
void time_saxpy(benchmark::State& state, std::size_t length, std::size_t offset, Saxpy saxpy) {
  const Floats x = random_floats(length + offset, 1);
  const Floats y = random_floats(length + offset, 2);
  const Plane<float> from = Kokkos::subview(on_device(x), std::pair{offset, offset + length});
  const Plane<float> to = Kokkos::subview(on_device(y), std::pair{offset, offset + length});
  const Space space;
  const auto work = [&] {
    saxpy(space, from, to);
    space.fence();
  };
  check_and_time(state, work, [&] {
    return matches(to, [&](std::size_t i) { return factor * x[offset + i] + y[offset + i]; });
  });
}

void time_matvec(benchmark::State& state, std::int64_t count) {
  const Floats matrices = random_floats(16 * count, 1);
  const Floats vectors = random_floats(4 * count, 2);
  const std::array planes{on_device(matrices), on_device(vectors), on_device(vectors)};
  const Space space;
  const auto work = [&] {
    arrays::matvec4(space, count, planes[0].data(), planes[1].data(), planes[2].data());
    space.fence();
  };
  const auto product = [&](std::size_t row) {
    double sum = 0;
    for (std::size_t k = 0; k < 4; ++k) sum += double{matrices[4 * row + k]} * vectors[row / 4 * 4 + k];
    return sum;
  };
  check_and_time(state, work, [&] { return matches(planes[2], product, 16); });
}

void scalar_saxpy(const Space& /*space*/, const Plane<float>& x, const Plane<float>& y) {
  const arrays::Saxpy body{factor, x.data(), y.data()};
  for (std::int64_t i = 0, length = std::ssize(x); i < length; ++i) {
    body.at<float>(i);
    benchmark::ClobberMemory();  // or the compiler would vectorise it
  }
}

template <arrays::Threads Threads>
void simd_saxpy(const Space& space, const Plane<float>& x, const Plane<float>& y) {
  arrays::saxpy(space, std::ssize(x), factor, x.data(), y.data(), Threads);
}

}  // namespace

void add_product_rows() {
  std::vector<std::pair<const char*, Saxpy>> contenders{
      {"covey/c++/simd/threads", simd_saxpy<arrays::Threads::automatic>},
      {"kokkosblas/c++", [](const Space& space, const Plane<float>& x, const Plane<float>& y) {
         blas_axpy(space, factor, x, y);
       }}};
  if (on_cpu)
    contenders.insert(contenders.begin(), {{"covey/c++/scalar", scalar_saxpy},
                                           {"covey/c++/simd", simd_saxpy<arrays::Threads::one>}});
  for (const std::int64_t length : {1001, 800'000}) {
    const std::size_t offset = length % 2;
    for (const auto& contender : contenders) {
      add_row(offset == 0 ? "products/saxpy" : "products/saxpy-unaligned", length, contender.first,
              [=](benchmark::State& state) { time_saxpy(state, length, offset, contender.second); });
    }
  }
  for (const std::int64_t count : {1, 100'000})
    add_row("products/matvec4", count, "covey/c++",
            [=](benchmark::State& state) { time_matvec(state, count); });
}

}  // namespace covey::costs
