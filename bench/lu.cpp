// The linear algebra of a rodas4 step, one factorisation and six solves, by covey's LU across lanes and by
// Kokkos Kernels' pivoted one, a sample at a time. Its solvers for SIMD types do not pivot. One thread.

#include "covey/detail/methods/lu.hpp"

#include <benchmark/benchmark.h>

#include <KokkosBatched_Getrf.hpp>
#include <KokkosBatched_Getrs.hpp>
#include <algorithm>
#include <cstdio>
#include <random>
#include <vector>

namespace {

#ifdef COVEY_ON_CPU
using Lanes = covey::Wide<double>;
constexpr int samples = Lanes::lanes;
#else
using Lanes = double;
constexpr int samples = 1;
#endif
constexpr int solves = 6;

/// Random matrices, so that lanes disagree on their pivots. Each right-hand side has the solution 1.
struct Systems {
  explicit Systems(int size)
      : n(size), matrices(std::size_t{samples} * n * n), sides(std::size_t{samples} * n) {
    std::mt19937 random(1);
    for (std::size_t k = 0; k < matrices.size(); ++k) {
      sides[k / n] += matrices[k] = std::uniform_real_distribution<double>(-1, 1)(random);
    }
  }

  int n;
  std::vector<double> matrices, sides;
};

template <class Work, class Solution>
void check_and_time(benchmark::State& state, Work work, Solution solution) {
  work();
  for (int k = 0; k < state.range(0); ++k) {
    if (!(std::abs(solution(k) - 1) < 1e-8)) return state.SkipWithError("the solution is wrong");
  }
  for ([[maybe_unused]] const auto iteration : state) {
    work();
    benchmark::ClobberMemory();
  }
  state.SetItemsProcessed(state.iterations() * samples);
}

void across_lanes(benchmark::State& state) {
  const Systems systems(static_cast<int>(state.range(0)));
  const int n = systems.n;
  std::vector<Lanes> given(std::size_t(n) * n), side(n), pivots(n);
  for (int lane = 0; lane < samples; ++lane) {
    for (int k = 0; k < n * n; ++k) covey::set_lane(given[k], lane, systems.matrices[lane * n * n + k]);
    for (int k = 0; k < n; ++k) covey::set_lane(side[k], lane, systems.sides[lane * n + k]);
  }
  std::vector<Lanes> matrix, x;
  const auto work = [&] {
    matrix = given;
    covey::lu::factor(n, matrix.data(), pivots.data());
    for (int solve = 0; solve < solves; ++solve) {
      x = side;
      covey::lu::solve(n, matrix.data(), pivots.data(), x.data());
      benchmark::DoNotOptimize(x.data());
    }
  };
  check_and_time(state, work, [&](int k) { return covey::lane_of(x[k], samples - 1); });
}

void kokkos_kernels(benchmark::State& state) {
  namespace batched = KokkosBatched;
  const Systems systems(static_cast<int>(state.range(0)));
  const int n = systems.n;
  const Kokkos::View<double**, Kokkos::LayoutRight, Kokkos::HostSpace> matrix("covey::bench::matrix", n, n);
  const Kokkos::View<int*, Kokkos::HostSpace> pivots("covey::bench::pivots", n);
  const Kokkos::View<double*, Kokkos::HostSpace> x("covey::bench::x", n);
  const auto work = [&] {
    for (int sample = 0; sample < samples; ++sample) {
      std::copy_n(&systems.matrices[sample * n * n], n * n, matrix.data());
      batched::SerialGetrf<batched::Algo::Getrf::Unblocked>::invoke(matrix, pivots);
      for (int solve = 0; solve < solves; ++solve) {
        std::copy_n(&systems.sides[sample * n], n, x.data());
        batched::SerialGetrs<batched::Trans::NoTranspose, batched::Algo::Getrs::Unblocked>::invoke(matrix,
                                                                                                   pivots, x);
        benchmark::DoNotOptimize(x.data());
      }
    }
  };
  check_and_time(state, work, [&](int k) { return x[k]; });
}

BENCHMARK(across_lanes)->Arg(3)->Arg(8)->Arg(30);
BENCHMARK(kokkos_kernels)->Arg(3)->Arg(8)->Arg(30);

}  // namespace

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  ::setenv("OMP_PROC_BIND", "false", 0);  // or Kokkos warns
  const Kokkos::ScopeGuard kokkos(argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fprintf(stderr, "covey_bench_lu: %s\n", error.what());
  return 1;
}
