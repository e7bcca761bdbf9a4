// A reacting-flow code in small: each time step diffuses the gas, and then has covey advance every cell's
// chemistry in place. It uses only the library's public interface.

#include "flame/simulation.hpp"

#include "flame/halos.hpp"
#include "flame/hydrogen.hpp"

namespace covey::flame {
namespace {

static_assert(Hydrogen::states.size() == state_count);

/// Stoichiometric hydrogen and air: 2 H2 + O2 + 3.76 N2.
constexpr CellState unburnt_gas(double temperature) {
  using namespace mechanism;
  const double hydrogen = 2 * molar_mass(H2), oxygen = molar_mass(O2), nitrogen = 3.76 * molar_mass(N2);
  const double all = hydrogen + oxygen + nitrogen;
  CellState gas{temperature};
  gas[1 + H2] = hydrogen / all;
  gas[1 + O2] = oxygen / all;
  gas[1 + N2] = nitrogen / all;
  return gas;
}

/// One explicit step of the five-point stencil.
struct Diffuse {
  Field from, to;

  KOKKOS_FUNCTION void operator()(int i, int j) const {
    constexpr double fourier_number = diffusivity * time_step / (cell_width * cell_width);
    static_assert(fourier_number <= 0.25, "the step would be unstable");
    for (int k = 0; k < state_count; ++k) {
      // Opposite cells are added first, so that a mirrored cell gets the same bits.
      const double around = (from(i - 1, j, k) + from(i + 1, j, k)) + (from(i, j - 1, k) + from(i, j + 1, k));
      to(i, j, k) = from(i, j, k) + fourier_number * (around - 4 * from(i, j, k));
    }
  }
};

Field allocate_field(const Space& space, const Block& block) {
  return Field(Kokkos::view_alloc(space, "covey::flame::states"), block.cells[0] + 2, block.cells[1] + 2,
               state_count);
}

auto allocate_on_host(const Field& u) {
  return Kokkos::View<double***, Field::array_layout, Kokkos::HostSpace>(
      "covey::flame::host_states", u.extent(0), u.extent(1), u.extent(2));
}

auto without_ghosts(const Field& u) {
  return Kokkos::subview(u, std::pair(1, u.extent_int(0) - 1), std::pair(1, u.extent_int(1) - 1),
                         Kokkos::ALL);
}

Field starting_field(const Space& space, const Problem& problem, const Block& block) {
  Field u = allocate_field(space, block);
  const auto host = allocate_on_host(u);
  for (int i = 0; i < block.cells[0]; ++i) {
    for (int j = 0; j < block.cells[1]; ++j) {
      const bool is_hot = problem.starts_hot({block.first[0] + i, block.first[1] + j});
      const CellState gas = unburnt_gas(is_hot ? disc_temperature : cold_temperature);
      for (int k = 0; k < state_count; ++k) host(1 + i, 1 + j, k) = gas[k];
    }
  }
  Kokkos::deep_copy(space, u, host);
  space.fence("covey::flame::start");
  return u;
}

std::vector<CellState> states_of(const Field& u, const Block& block) {
  const auto host = allocate_on_host(u);
  Kokkos::deep_copy(host, u);
  std::vector<CellState> states;
  states.reserve(block.cell_count());
  for (int i = 1; i <= block.cells[0]; ++i) {
    for (int j = 1; j <= block.cells[1]; ++j) {
      CellState& cell = states.emplace_back();
      for (int k = 0; k < state_count; ++k) cell[k] = host(i, j, k);
    }
  }
  return states;
}

std::vector<std::int32_t> on_host(const Plane<const std::int32_t>& plane) {
  std::vector<std::int32_t> values(plane.size());
  Kokkos::deep_copy(Kokkos::View<std::int32_t*, Kokkos::HostSpace>(values.data(), values.size()), plane);
  return values;
}

template <class Phase>
double seconds_of(const Space& space, const Phase& phase) {
  const Kokkos::Timer timer;
  phase();
  space.fence("covey::flame::phase");
  return timer.seconds();
}

void add(Work& work, const AdvanceReport& report) {
  work.steps += report.steps;
  work.rejected += report.rejected;
  work.retried += report.retried;
  work.failed += report.failed;
  work.sent += report.sent;
  work.received += report.received;
  work.attempts_here += report.attempts_here;
  work.launches += report.run.launches;
  work.seconds.chemistry += report.seconds - report.balancing_seconds;
  work.seconds.balancing += report.balancing_seconds;
}

}  // namespace

Solution simulate(const Problem& problem, const Ranks& ranks, const AroundSteps& around) {
  const Space space;
  const Block block = block_of(problem.cells, ranks.size(), ranks.rank());
  Field u = starting_field(space, problem, block);
  Field spare = allocate_field(space, block);
  const Plane<double> parameters(Kokkos::view_alloc(space, "covey::flame::pressure"), 1);
  Kokkos::deep_copy(space, parameters, gas_pressure);
  Halos halos(space, block, ranks);
  const Kokkos::MDRangePolicy<Space, Kokkos::Rank<2>> own_cells(space, {1, 1},
                                                                {block.cells[0] + 1, block.cells[1] + 1});
  Integrator chemistry(space, Hydrogen{}, problem.method, block.cell_count(),
                       IntegratorOptions{.loop = problem.loop, .ranks = problem.balance ? ranks : Ranks()});

  Work work;
  RunReport loop;
  space.fence("covey::flame::start");
  around.before();
  ranks.barrier();
  for (int step = 0; step < problem.steps; ++step) {
    work.seconds.halos += seconds_of(space, [&] { halos.exchange(u); });
    work.seconds.diffusion += seconds_of(
        space, [&] { Kokkos::parallel_for("covey::flame::diffuse", own_cells, Diffuse{u, spare}); });
    std::swap(u, spare);
    const AdvanceReport report =
        chemistry.advance(without_ghosts(u), parameters, step * time_step, time_step);
    add(work, report);
    if (step == 0) loop = report.run;
  }
  around.after();
  return {block, states_of(u, block), on_host(chemistry.costs()), work, loop};
}

double element_drift(const CellState& cell) {
  using namespace mechanism;
  constexpr CellState unburnt = unburnt_gas(cold_temperature);
  double largest = 0;
  for (int element = 0; element < element_count; ++element) {
    double moles = 0;
    for (int k = 0; k < species_count; ++k)
      moles += thermos[k].atoms[element] * (cell[1 + k] - unburnt[1 + k]) / molar_mass(k);
    largest = std::max(largest, std::abs(moles * atomic_masses[element]));
  }
  return largest;
}

}  // namespace covey::flame
