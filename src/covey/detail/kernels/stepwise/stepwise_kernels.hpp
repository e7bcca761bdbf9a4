#pragma once

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/kernels/common_kernels.hpp"
#include "covey/detail/kernels/gpu/tile_sorter.hpp"
#include "covey/detail/kernels/stepwise/device_refinement.hpp"
#include "covey/detail/kernels/stepwise/device_rules.hpp"
#include "covey/detail/kernels/stepwise/pool.hpp"
#include "covey/detail/methods/switching_stepper.hpp"
#include "covey/detail/methods/taylor_stepper.hpp"

namespace covey::stepwise {

/// The part that a CPU and a GPU share of the kernels that look at every step: those of the adaptive methods,
/// of the increment methods, and of rk4 with stops, events, outputs or saved times.
template <class Task>
class StepwiseKernels : public CommonKernels {
 public:
  using System = typename Task::System;
  using Real = typename System::Real;

  StepwiseKernels(const Space& space, const System& system, const Watches& watches, const Solver& solver,
                  const Ensemble<Real>& ensemble, int team_size)
      : CommonKernels(space, ensemble, solver, team_size),
        tableau_(
            uploaded(space, "covey::kernels::tableau", std::array{tableau_of<Tableau, Real>(solver.scheme)})),
        rules_(space, ensemble.layout, watches, solver),
        times_(space, ensemble),
        roles_(roles_of(space, ensemble.layout)),
        atols_(atols_of(space, solver, system.own_states())),
        planes_(uploaded(space, "covey::kernels::planes", addresses_of(ensemble))),
        refinement_(space, solver, ensemble),
        task_{system,
              tableau_.data(),
              {timeline(),
               StepControl<Real>(solver, atols_.data(), ensemble.layout.is_continued),
               rules_.rules(),
               system.own_states(),
               static_cast<int>(ensemble.sensitivities.size()),
               system.directions(),
               static_cast<int>(ensemble.parameters.size()),
               static_cast<int>(ensemble.settling.size()),
               ensemble.layout.memory_rows(),
               system.features().events,
               times_.schedule().count,
               times_.schedule(),
               planes_.data(),
               ensemble.rejected.data(),
               ensemble.step_size.data(),
               ensemble.ideal_step.data(),
               ensemble.stop.data(),
               ensemble.times_passed.data(),
               ensemble.stiffness.data(),
               ensemble.paths.data(),
               refinement_.scales(),
               refinement_.refinement(),
               settling_of(system, solver, ensemble)},
              &launcher().counters()->lu_fallbacks},
        step_cost_(cost_of_step(system, solver)) {
    number_paths(space, ensemble.batch, ensemble.paths);
  }

  bool watches_steps() const override { return true; }
  int step_cost() const override { return step_cost_; }

  void reserve(Workspace workspace) override {
    if (workspace == Workspace::bins) sorter_.reserve(launcher().space(), size());
    CommonKernels::reserve(workspace);
  }

 protected:
  using Tableau = typename Task::Stepper::Tableau;

  const Task& task() const { return task_; }
  gpu::TileSorter& sorter() { return sorter_; }

 private:
  static Plane<Real> atols_of(const Space& space, const Solver& solver, int states) {
    if (solver.atol_by_state.empty()) return {};
    if (std::ssize(solver.atol_by_state) != states)
      throw InputError("atol_by_state needs one entry for each state");
    std::vector<Real> atols(states);
    for (int k = 0; k < states; ++k)
      atols[k] = std::max(static_cast<Real>(solver.atol_of(k)), Real{StepControl<Real>::tiny});
    return uploaded(space, "covey::kernels::atols", atols);
  }

  static Plane<std::uint8_t> roles_of(const Space& space, const Layout& layout) {
    if (!layout.steady.exist()) return {};
    return uploaded(space, "covey::kernels::roles", layout.steady.roles);
  }

  Settling<Real> settling_of(const System& system, const Solver& solver,
                             const Ensemble<Real>& ensemble) const {
    const SteadyStates& steady = ensemble.layout.steady;
    if (!steady.exist()) return {};
    const Features features = system.features();
    const Address<Real>* rows = planes_.data() + ensemble.parameters.size();
    return {.rows = rows,
            .memory = rows + ensemble.settling.size(),
            .roles = roles_.data(),
            .carried_count = system.states(),
            .memory_count = ensemble.layout.memory_rows(),
            .begun_row = features.mark(has_begun_row),
            .first_cycle_row = features.position(features.events - steady.cycle_events),
            .cycle_events = steady.cycle_events,
            .first_helper = steady.first_helper,
            .stop = steady.stop,
            .has_start = steady.has_start,
            .tests_start = steady.tests_start,
            .has_pauses = steady.has_pauses,
            .takes_long_steps = needs_jacobian(solver.scheme) && std::isinf(solver.max_dt)};
  }

  static int cost_of_step(const System& system, const Solver& solver) {
    constexpr int of_a_normal = 50;
    const Scheme costliest = solver.scheme == Scheme::automatic ? Scheme::rodas5p : solver.scheme;
    const int instructions = step_instructions(costliest, system.states(), system.shape().derivative_cost,
                                               system.shape().sparse_work) +
                             of_a_normal * system.features().normals() +
                             condition_instructions * system.features().conditions;
    const bool is_mostly_quiet = !solver.is_adaptive() && system.shape().has_quiet_steps;
    return is_mostly_quiet ? instructions / 40 + 1 : instructions / 10 + 4;
  }

  static std::vector<Address<Real>> addresses_of(const Ensemble<Real>& ensemble) {
    std::vector<Address<Real>> addresses;
    const auto add = [&](std::span<const Plane<Real>> planes) {
      for (const Plane<Real>& plane : planes) addresses.push_back({plane.data()});
    };
    for (const auto* group :
         {&ensemble.parameters, &ensemble.settling, &ensemble.stop_values, &ensemble.memory, &ensemble.states,
          &ensemble.sensitivities, &ensemble.outputs, &ensemble.saved})
      add(*group);
    if (ensemble.trial.empty()) return addresses;
    const std::span<const Plane<Real>> trial = ensemble.trial;
    const std::size_t states = ensemble.states.size();
    add(trial.first(states));
    add(trial.last(ensemble.sensitivities.size()));
    add(trial.subspan(states + ensemble.saved.size(), ensemble.outputs.size()));
    add(trial.subspan(states, ensemble.saved.size()));
    return addresses;
  }

  Plane<Tableau> tableau_;
  DeviceRules rules_;
  DeviceSavedSchedule<Real> times_;
  Plane<std::uint8_t> roles_;
  Plane<Real> atols_;
  Plane<Address<Real>> planes_;
  DeviceRefinement<Real> refinement_;
  Task task_;
  int step_cost_;
  gpu::TileSorter sorter_;
};

}  // namespace covey::stepwise
