// Chemistry within a simulation on several ranks. The first rank's cells hold nearly all the work, and some
// of them move to the others. The root prints a hash of all results, and the greatest load over the mean.

#include <covey/cluster/mpi.hpp>
#include <covey/covey.hpp>
#include <iostream>

namespace {

void simulate(const covey::Ranks& ranks) {
  constexpr int all_cells = 3000;
  const int cells = all_cells / ranks.size();
  const int first = cells * ranks.rank();
  const Kokkos::View<double**> u("u", cells, 3);
  const Kokkos::View<double**> p("p", cells, 3);
  const auto host_u = Kokkos::create_mirror_view(u);
  const auto host_p = Kokkos::create_mirror_view(p);
  for (int cell = 0; cell < cells; ++cell) {
    host_u(cell, 0) = host_u(cell, 1) = host_u(cell, 2) = 1;
    host_p(cell, 0) = 10;
    host_p(cell, 1) = first + cell < 300 ? 28 + 0.1 * (first + cell) : 0;
    host_p(cell, 2) = 8.0 / 3;
  }
  Kokkos::deep_copy(u, host_u);
  Kokkos::deep_copy(p, host_p);

  covey::Integrator chemistry(covey::Space(), covey::Lorenz{}, covey::Auto{.rtol = 1e-9}, cells,
                              {.ranks = ranks});
  covey::AdvanceReport report;
  for (int step = 0; step < 10; ++step) report = chemistry.advance(u, p, step, 1);

  Kokkos::deep_copy(host_u, u);
  const auto sizes = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), chemistry.step_sizes());
  std::uint64_t hash = 0;
  for (int cell = 0; cell < cells; ++cell) {
    for (const double value : {host_u(cell, 0), host_u(cell, 1), host_u(cell, 2), sizes(cell)})
      hash += Kokkos::bit_cast<std::uint64_t>(value) * (2 * (first + cell) + 1);
  }
  hash = ranks.sum(hash);
  const auto own = static_cast<double>(report.attempts_here);
  const double most = ranks.max(own);
  const double mean = ranks.sum(own) / ranks.size();
  if (ranks.is_root()) std::cout << std::hex << hash << ' ' << most / mean << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  {
    const Kokkos::ScopeGuard kokkos(argc, argv);
    simulate(covey::ranks_of(MPI_COMM_WORLD));
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  MPI_Abort(MPI_COMM_WORLD, 1);
}
