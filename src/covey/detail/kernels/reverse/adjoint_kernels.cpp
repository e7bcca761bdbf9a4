#include "covey/detail/kernels/reverse/adjoint_kernels.hpp"

#include <cstring>

#include "covey/detail/kernels/cpu/work_split.hpp"
#include "covey/detail/kernels/reverse/adjoint_sweep.hpp"
#include "covey/detail/kernels/reverse/sliced_kernels.hpp"
#include "covey/detail/kernels/stepwise/cpu_kernels.hpp"
#include "covey/detail/kernels/table/table_kernels.hpp"
#include "covey/detail/methods/rosenbrock_stepper.hpp"

namespace covey::reverse {
namespace {

/// What the planes hold of one bank, from which its run can go on.
class BankCheckpoint {
 public:
  BankCheckpoint(const std::vector<RawPlane>& planes, Range samples) : planes_(&planes), samples_(samples) {
    for (const RawPlane& plane : planes)
      bytes_.insert(bytes_.end(), start(plane), start(plane) + size(plane));
  }

  void restore() const {
    for (const char* next = bytes_.data(); const RawPlane& plane : *planes_) {
      std::memcpy(start(plane), next, size(plane));
      next += size(plane);
    }
  }

 private:
  char* start(const RawPlane& plane) const {
    return static_cast<char*>(plane.data) + std::ptrdiff_t{samples_.begin} * plane.value_bytes;
  }
  std::ptrdiff_t size(const RawPlane& plane) const {
    return std::ptrdiff_t{samples_.size()} * plane.value_bytes;
  }

  const std::vector<RawPlane>* planes_;
  Range samples_;
  std::vector<char> bytes_;
};

template <class Real, class Stepper>
class AdjointKernels final : public SlicedKernels {
 public:
  using T = StepwiseRow<Real>;

  AdjointKernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                 const std::shared_ptr<const ModelTable>& adjoint, const Solver& solver,
                 const Ensemble<Real>& ensemble, const Seeds<Real>& seeds,
                 const typename Stepper::Tableau& tableau)
      : SlicedKernels(space, ensemble, solver, 0),
        forward_(table::make_watched_kernels(space, model, solver, ensemble, 0)),
        model_(model),
        adjoint_(adjoint),
        tableau_(tableau),
        problem_{BankSystem<Real>(*model), BankSystem<Real>(*adjoint), solver, ensemble, timeline(), seeds},
        planes_(ensemble.raw_planes()) {
    constexpr std::size_t tape_bytes = 4 << 20;
    const std::size_t step_rows = stepwise::Tape<T>::head_rows + model->shape.features.modes +
                                  std::size_t(1 + dense_rows_of(solver.scheme)) * model->shape.states;
    steps_of_tape_ = static_cast<int>(std::max<std::size_t>(tape_bytes / sizeof(T) / step_rows, 8));
  }

  bool packed() const override { return true; }
  bool knows_counts() const override { return true; }
  int resident_lanes() const override { return launcher().concurrency() * T::lanes; }
  int step_cost() const override { return 8 * forward_->step_cost(); }
  void start() override { forward_->start(); }

 private:
  /// One thread's way through its banks.
  class Walker {
   public:
    Walker(const AdjointKernels& kernels, int thread, Arena<T>& arena)
        : kernels_(kernels),
          forward_(dynamic_cast<const stepwise::TapingKernels<Real>&>(*kernels.forward_)),
          thread_(thread),
          sweep_(kernels.problem_, kernels.tableau_, arena) {}

    void walk(Range samples, Tally& tally) {
      samples_ = samples;
      const BankCheckpoint start(kernels_.planes_, samples);
      has_begun_ = false;
      go_forth_and_back(true, INT64_MAX, tally);
      start.restore();
      if (!is_abandoned()) sweep_.finish();
    }

   private:
    static constexpr std::size_t most_checkpoints = 64;

    bool is_abandoned() const { return *kernels_.abandoned(); }

    /// Over so many tapes from where the planes stand. Only the last is kept, with checkpoints at equal
    /// strides before it. Each stride is then taken in the same way.
    void go_forth_and_back(bool starts, std::int64_t tapes, Tally& tally) {  // NOLINT(misc-no-recursion)
      std::vector<BankCheckpoint> checkpoints;
      std::int64_t stride = 1;
      std::int64_t done = 0;
      for (bool runs_on = true; runs_on && done < tapes; ++done) {
        if (is_abandoned()) return;
        if (done % stride == 0 && checkpoints.size() == most_checkpoints) {
          for (std::size_t k = 1; k < most_checkpoints / 2; ++k)
            checkpoints[k] = std::move(checkpoints[2 * k]);
          checkpoints.erase(checkpoints.begin() + most_checkpoints / 2, checkpoints.end());
          stride *= 2;
        }
        if (done % stride == 0) checkpoints.emplace_back(kernels_.planes_, samples_);
        tape_.clear();
        runs_on =
            forward_.advance_bank(thread_, samples_, starts && done == 0, kernels_.steps_of_tape_, tape_);
      }
      if (!std::exchange(has_begun_, true)) begin(tally);
      sweep_.go_back(tape_);
      for (auto k = std::ssize(checkpoints) - 1; k >= 0; --k) {
        const std::int64_t left = std::min(stride, done - 1 - k * stride);
        if (left == 0) continue;
        checkpoints[k].restore();
        go_forth_and_back(starts && k == 0, left, tally);
      }
    }

    void begin(Tally& tally) {
      sweep_.begin(samples_);
      tally.ended += samples_.size();
      for (int i = samples_.begin; i < samples_.end; ++i) tally.useful_steps += kernels_.timeline().taken[i];
    }

    const AdjointKernels& kernels_;
    const stepwise::TapingKernels<Real>& forward_;
    int thread_;
    AdjointSweep<Real, Stepper> sweep_;
    stepwise::Tape<T> tape_;
    Range samples_{0, 0};
    bool has_begun_ = false;
  };

  struct Body {
    const AdjointKernels* kernels;
    cpu::WorkSplit split;

    void operator()(const WarpGroup& thread_group) const {
      Arena<T> counting;
      [[maybe_unused]] const Walker counted(*kernels, 0, counting);
      std::vector<T> rows(counting.used, T(0));
      Arena<T> arena{rows.data()};
      Walker walker(*kernels, thread_group.id(), arena);
      Tally tally;
      split.for_each_chunk(thread_group, [&](Range bank) { walker.walk(bank, tally); });
      split.counters->add(thread_group, tally);
    }
  };

  void sweep(Range entries) override {
    const cpu::WorkSplit split{entries, T::lanes, true, launcher().counters()};
    launcher().rewind();
    launcher().launch_warps("covey::kernels::adjoint",
                            GroupKernel<Body>{{this, split}, split.groups(launcher(), Policy::range)});
  }

  std::unique_ptr<Kernels> forward_;
  std::shared_ptr<const ModelTable> model_, adjoint_;
  typename Stepper::Tableau tableau_;
  AdjointProblem<Real> problem_;
  std::vector<RawPlane> planes_;
  int steps_of_tape_;
};

}  // namespace

template <class Real>
std::unique_ptr<Kernels> make_adjoint_kernels(const Space& space,
                                              const std::shared_ptr<const ModelTable>& model,
                                              const std::shared_ptr<const ModelTable>& adjoint,
                                              const Solver& solver, const Ensemble<Real>& ensemble,
                                              const Seeds<Real>& seeds) {
  if (needs_jacobian(solver.scheme)) {
    return std::make_unique<AdjointKernels<Real, RosenbrockStepper<BankSystem<Real>>>>(
        space, model, adjoint, solver, ensemble, seeds, rosenbrock_tableau<Real>(solver.scheme));
  }
  return std::make_unique<AdjointKernels<Real, ExplicitStepper<BankSystem<Real>>>>(
      space, model, adjoint, solver, ensemble, seeds, explicit_tableau<Real>(solver.scheme));
}

template std::unique_ptr<Kernels> make_adjoint_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                                       const std::shared_ptr<const ModelTable>&,
                                                       const Solver&, const Ensemble<double>&,
                                                       const Seeds<double>&);
template std::unique_ptr<Kernels> make_adjoint_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                                       const std::shared_ptr<const ModelTable>&,
                                                       const Solver&, const Ensemble<float>&,
                                                       const Seeds<float>&);

}  // namespace covey::reverse
