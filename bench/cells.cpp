// What a call of an Integrator costs around its steps. Each cell takes one step a call.

#include <benchmark/benchmark.h>

#include "covey/covey.hpp"

namespace {

template <class Layout, int Cells>
void advance(benchmark::State& state) {
  const Kokkos::View<double**, Layout> u("u", Cells, 3);
  const Kokkos::View<double**, Layout> p("p", Cells, 3);
  Kokkos::deep_copy(Kokkos::subview(u, Kokkos::ALL, 0), 1);
  for (int k = 0; const double rate : {0.04, 3e7, 1e4})
    Kokkos::deep_copy(Kokkos::subview(p, Kokkos::ALL, k++), rate);
  covey::Integrator chemistry(covey::Space(), covey::Robertson{}, covey::Rodas4{}, Cells);
  chemistry.advance(u, p, 0, 1);
  for ([[maybe_unused]] const auto turn : state) {
    if (chemistry.advance(u, p, 1, 1e-3).steps != Cells) state.SkipWithError("a cell did not take one step");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  benchmark::RegisterBenchmark("one_cell", advance<Kokkos::LayoutRight, 1>);
  benchmark::RegisterBenchmark("row_major", advance<Kokkos::LayoutRight, 100'000>);
  benchmark::RegisterBenchmark("column_major", advance<Kokkos::LayoutLeft, 100'000>);
  benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
