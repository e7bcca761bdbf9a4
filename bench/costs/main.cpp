// The suites of single operations under Google Benchmark. scripts/bench-costs runs them beside PyTorch.

#include <cstdio>
#include <cstdlib>

#include "suite.hpp"

namespace covey::costs {

void add_row(const std::string& operation, std::int64_t size, const std::string& contender,
             const std::function<void(benchmark::State&)>& row) {
  const char* threads = Space().concurrency() == 1 ? "/one-thread/" : "/all-threads/";
  const std::string name = operation + '/' + std::to_string(size) + threads + contender;
  benchmark::RegisterBenchmark(name.c_str(), row)->UseRealTime();
}

}  // namespace covey::costs

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  ::setenv("OMP_PROC_BIND", "false", 0);  // or Kokkos warns
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("backend", covey::Space::name());
  covey::costs::add_elementwise_rows();
  covey::costs::add_product_rows();
  covey::costs::add_ladder_rows();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
} catch (const std::exception& error) {
  std::fprintf(stderr, "covey_bench_costs: %s\n", error.what());
  return 1;
}
