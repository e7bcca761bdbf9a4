#pragma once

// One cell at a time, within a kernel of the caller's. It runs the steppers of a GPU's thread on any back
// end.

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/cells/cell_steps.hpp"
#include "covey/detail/codegen/device_tables.hpp"
#include "covey/detail/codegen/gpu_source.hpp"
#include "covey/detail/kernels/make_kernels.hpp"
#include "covey/detail/kernels/stepwise/device_rules.hpp"
#include "covey/detail/kernels/stepwise/watched_stepper.hpp"
#include "covey/detail/methods/model_on_rows.hpp"
#include "covey/detail/methods/switching_stepper.hpp"
#include "covey/detail/methods/taylor_stepper.hpp"
#include "covey/detail/simd/float_mode.hpp"

namespace covey {

struct CellReport {
  Status status = Status::running;
  int steps = 0;
  int rejected = 0;
  bool was_retried = false;

  KOKKOS_FUNCTION bool has_failed() const { return !enters_statistics(status); }
};

/// What a header of `covey emit` has for a CellSolver.
template <class Code>
struct EmittedCell {
  const Equations* equations;
  std::uint64_t hash;  ///< of the Code's source
};

/// A model with an adaptive method, for advance_cell. It is made on the host, and a kernel takes it by value.
template <class Code, Scheme Kind, class Real = double>
class CellSolver {
 public:
  /// These two throw InputError on a bad argument.
  template <class M>
    requires std::is_same_v<Code, CodeOf<M>>
  CellSolver(const Space& space, const M& model, const Adaptive<Kind>& method)
      : CellSolver(space, Code{model}, layout_of<M>(), model_parts::watches_of<M>(), method) {
    static_assert(Kind != Scheme::taylor, "within a kernel, only an emitted model has the Taylor method");
    check_model<M>();
  }
  CellSolver(const Space& space, const EmittedCell<Code>& model, const Adaptive<Kind>& method)
      : CellSolver(space, Code{}, model.equations->layout(), watches_of(model, method), method) {
    static_assert(Kind == Code::scheme, "the header was emitted from a deck with another method");
    tables_ = codegen::DeviceTables<Real>::of(space, *model.equations);
    system_.code.tables = tables_.numbers();
  }

  /// See advance_cell.
  template <class States, class Parameters>
  KOKKOS_FUNCTION CellReport advance(States& u, const Parameters& p, double t, double dt,
                                     double& step_size) const {
#ifdef COVEY_ON_CPU
    const KernelFloatMode mode;
#endif
    CellReport report;
    // The span is rounded as an Integrator's is.
    const bool has_roots = tries_[0].rules.first_switch > 0;
    const double start = clock_of_call<Real>(t, dt, has_roots);
    const double span = clock_of_call<Real>(t + dt, dt, has_roots) - start;
    if (!Kokkos::isfinite(span)) return {Status::non_finite};
    if (span == 0) return {dt == 0 ? Status::finished : Status::step_underflow};
    for (const stepwise::SampleIo<Real>& settings : tries_) {
      report.was_retried = report.status != Status::running;
      Arena<Real> unused;
      Watched::make(system_, *tableau_.data(), settings, unused, [&](Watched& stepper) COVEY_INLINED_ON_GPU {
        load(stepper.lanes, u, p, start, span, KeptStep::of(step_size, settings.control.max_size));
        run(stepper, report);
        step_size = report.has_failed()
                        ? 0
                        : KeptStep{stepper.lanes.size, static_cast<int>(stepper.lanes.stiffness)}.packed();
        for (int k = 0; k < Code::shape.states && !report.has_failed(); ++k) u[k] = stepper.lanes.y[k];
      });
      if (!report.has_failed()) break;
    }
    return report;
  }

 private:
  using System = ThreadSystem<Code, Real>;
  using Stepper = std::conditional_t<
      needs_jacobian(Kind), SwitchingStepper<System>,
      std::conditional_t<Kind == Scheme::taylor, TaylorStepper<System>, ExplicitStepper<System>>>;
  using Tableau = typename Stepper::Tableau;
  using Watched = stepwise::WatchedStepper<System, Stepper>;

  /// A cell has no results but its states.
  struct NoRecord {
    KOKKOS_FUNCTION double save(const Real* /*y*/, int /*lane*/) const { return NAN; }
    KOKKOS_FUNCTION void keep(int /*event*/, int /*lane*/, Real /*now*/) const {}
    KOKKOS_FUNCTION void note_peaks() const {}
  };

  CellSolver(const Space& space, const Code& code, const Layout& layout, const Watches& watches,
             const Adaptive<Kind>& method)
      : system_{{}, code},
        tableau_(uploaded(space, "covey::cells::tableau", std::array{tableau_of<Tableau, Real>(Kind)})),
        rules_(space, layout, watches, method),
        tries_{settings_of(method), settings_of(more_careful<Real>(method))},
        max_steps_(static_cast<int>(method.max_steps)) {
    check_for_cells(layout);
  }

  static Watches watches_of(const EmittedCell<Code>& model, const Solver& method) {
    const auto purpose = codegen::purpose_of(method, {}, std::is_same_v<Real, float>);
    codegen::GpuSource source = codegen::gpu_source({model.equations, purpose});
    if (source.hash == model.hash) return std::move(source.outline.watches);
    throw InputError(
        "the emitted header does not fit this run: emit it again with this covey, from a deck without saved "
        "times or sensitivities, and under taylor with this rtol");
  }

  /// The steppers read their settings from a SampleIo, which here has no planes.
  stepwise::SampleIo<Real> settings_of(const Solver& method) const {
    if (const SolverFault fault = fault_in(method, std::is_same_v<Real, float>); !fault.key.empty())
      throw InputError(fault.key + " is " + number_text(fault.value) + ": " + fault.cause);
    return {{}, StepControl<Real>(method, nullptr, true), rules_.rules()};
  }

  template <class States, class Parameters>
  KOKKOS_FORCEINLINE_FUNCTION void load(stepwise::Lanes<System>& lanes, States& u,
                                        [[maybe_unused]] const Parameters& p, double t, double span,
                                        const KeptStep& kept) const {
    bool is_usable = true;
    for (int k = 0; k < Code::shape.states; ++k) {
      lanes.y[k] = u[k];
      is_usable = is_usable && Kokkos::isfinite(lanes.y[k]);
    }
    if constexpr (Code::shape.parameters > 0) {
      for (int k = 0; k < Code::shape.parameters; ++k) {
        lanes.parameters[k] = p[k];
        is_usable = is_usable && !Kokkos::isnan(lanes.parameters[k]);
      }
    }
    lanes.origin = static_cast<Real>(t);
    lanes.span = static_cast<Real>(span);
    lanes.direction = span < 0 ? -1 : 1;
    lanes.size = static_cast<Real>(kept.size);
    lanes.stiffness = Kind == Scheme::automatic ? kept.stiffness : 0;
    lanes.next_save = NAN;
    lanes.is_new = 1;
    lanes.must_begin = System::features().has_instants() ? 1 : 0;
    lanes.end(!is_usable, Status::non_finite);
  }

  /// A lane's counts are exact only up to a block of steps.
  KOKKOS_FORCEINLINE_FUNCTION void run(Watched& stepper, CellReport& report) const {
    stepwise::Lanes<System>& lanes = stepper.lanes;
    int steps = 0;
    while (lanes.outcome == 0 && steps < max_steps_) {
      lanes.allowed_steps = static_cast<Real>(Kokkos::min(max_steps_ - steps, int{Timeline::block}));
      lanes.accepted = lanes.rejected = 0;
      stepper.prime(NoRecord{});
      while (lanes.allowed_steps > 0) stepper.advance(Timeline::block, NoRecord{});
      steps += static_cast<int>(lanes.accepted);
      report.rejected += static_cast<int>(lanes.rejected);
    }
    report.steps += steps;
    report.status =
        lanes.outcome == 0 ? Status::max_steps : static_cast<Status>(static_cast<int>(lanes.outcome));
  }

  System system_;
  codegen::DeviceTables<Real> tables_;
  Plane<Tableau> tableau_;
  stepwise::DeviceRules rules_;
  stepwise::SampleIo<Real> tries_[2];  ///< the usual one, and the careful one
  int max_steps_;
};

template <class M, Scheme Kind>
CellSolver(const Space&, const M&, const Adaptive<Kind>&) -> CellSolver<CodeOf<M>, Kind>;
template <class Code, Scheme Kind>
CellSolver(const Space&, const EmittedCell<Code>&, const Adaptive<Kind>&)
    -> CellSolver<Code, Kind, typename Code::V>;

/// Takes one cell's states `u[k]` from t to t + dt, with the parameters `p[k]`. It allocates nothing. A cell
/// that fails twice keeps its states. `step_size` is the cell's entry of Integrator::step_sizes: 0 at first.
template <class Code, Scheme Kind, class Real, class States, class Parameters>
KOKKOS_FUNCTION CellReport advance_cell(const CellSolver<Code, Kind, Real>& solver, States&& u,
                                        const Parameters& p, double t, double dt, double& step_size) {
  return solver.advance(u, p, t, dt, step_size);
}

}  // namespace covey
