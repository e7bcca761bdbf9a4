// An ensemble shared among the ranks of a communicator.

#include <covey/cluster/mpi.hpp>
#include <covey/covey.hpp>
#include <iostream>

namespace {

void integrate(MPI_Comm communicator) {
  const covey::Ranks ranks = covey::ranks_of(communicator);
  const covey::ShardedEnsemble ensemble{
      .samples = {.size = 100'000},
      .values = {{"x", covey::Uniform{-1, 1}}, {"v", 0}, {"omega", 2}, {"zeta", 0.1}, {"steps", 100}},
      .batch_size = 10'000};
  const covey::Summary summary =
      covey::integrate_sharded(covey::Space(), ranks, covey::Oscillator{}, covey::Rk4{.dt = 0.01}, ensemble);
  if (ranks.is_root()) std::cout << std::hex << summary.checksum << ' ' << summary.quantile(0, 0.9) << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    integrate(MPI_COMM_WORLD);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  MPI_Abort(MPI_COMM_WORLD, 1);
}
