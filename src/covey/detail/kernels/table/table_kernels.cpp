#include "covey/detail/kernels/table/table_kernels.hpp"

#include "covey/detail/kernels/cpu/fixed_step_kernels.hpp"
#include "covey/detail/kernels/reverse/reverse_kernels.hpp"
#include "covey/detail/kernels/stepwise/cpu_kernels.hpp"
#include "covey/detail/kernels/table/table_sweep.hpp"

namespace covey::table {
namespace {

int rk4_cost(const Outline& shape) { return (4 * shape.derivative_cost + 7 * shape.states) / 48 + 1; }

template <class Real>
class FixedStepKernels final : public cpu::SharedKernels {
 public:
  FixedStepKernels(const Space& space, std::shared_ptr<const ModelTable> model, const Solver& solver,
                   const Ensemble<Real>& ensemble, int team_size)
      : SharedKernels(space, ensemble, solver, team_size, Wide<Real>::lanes),
        model_(std::move(model)),
        planes_(ensemble),
        problem_{model_.get(), planes_.states.data(), planes_.parameters.data(), timeline()} {}

  int step_cost() const override { return rk4_cost(model_->shape); }

 private:
  std::shared_ptr<const cpu::Body> body(Kind kind, const Launch& launch,
                                        const cpu::WorkSplit& split) const override {
    return cpu::body_for(problem_, kind, launch, split);
  }

  /// This does for a table what plain::FixedSteps does for a model in C++.
  void launch_plain(const Launch& launch) override {
    plain::for_each_sample(launcher(), launch, [&](int i, bool starts, int budget) {
      if (starts) problem_.start({i, i + 1});
      const int allowed_steps = problem_.timeline.allowed_steps(i, budget);
      if (allowed_steps == 0) return false;
      Stepping<Real> stepping(model_->shape, *model_->lone);
      problem_.load(i, stepping);
      for (int left = allowed_steps; left > 0;) {
        const Segment segment = problem_.timeline.segment(i, left);
        problem_.begin(segment, stepping);
        stepping.take_steps(stepping.y(), {0, segment.steps, 1}, false);
        Tally unused;
        const bool runs_on = problem_.template commit<Real>(i, segment.steps, {stepping.y(), 1}, unused);
        left = runs_on ? left - segment.steps : 0;
      }
      return true;
    });
  }

  std::shared_ptr<const ModelTable> model_;
  Planes<Real> planes_;
  TableProblem<Real> problem_;
};

template <class Real>
class ReverseKernels final : public reverse::SlicedKernels {
 public:
  ReverseKernels(const Space& space, std::shared_ptr<const ModelTable> model, const Solver& solver,
                 const Ensemble<Real>& ensemble, const Gradient<Real>& gradient)
      : SlicedKernels(space, ensemble, solver, 0),
        model_(std::move(model)),
        planes_(ensemble),
        gradient_(gradient),
        problem_{{model_.get(), planes_.states.data(), planes_.parameters.data(), timeline()},
                 &gradient_,
                 abandoned()},
        rows_per_thread_(std::size_t(reverse::Checkpoints::slots_for(timeline().max_steps)) *
                         model_->shape.states),
        rows_(allocate_plane<Real>(space, "covey::kernels::checkpoints",
                                   rows_per_thread_ * lanes * space.concurrency())) {}

  bool packed() const override { return true; }
  int resident_lanes() const override { return launcher().concurrency() * lanes; }
  int step_cost() const override { return 5 * rk4_cost(model_->shape); }

 private:
  static constexpr int lanes = Wide<Real>::lanes;

  struct Body {
    const ReverseKernels* kernels;
    cpu::WorkSplit split;

    void operator()(const WarpGroup& thread_group) const {
      Tally tally;
      auto* rows = reinterpret_cast<Wide<Real>*>(kernels->rows_.data());
      TableSweep<Real> sweep(kernels->problem_, rows + thread_group.id() * kernels->rows_per_thread_, tally);
      reverse::sweep_tiles<TableProblem<Real>>(thread_group, kernels->problem_, split, sweep);
      split.counters->add(thread_group, tally);
    }
  };

  void sweep(Range entries) override {
    const int tile = cpu::tile_size(entries.size(), launcher().concurrency(), lanes);
    const cpu::WorkSplit split{entries, tile, true, launcher().counters()};
    launcher().rewind();
    launcher().launch_warps("covey::kernels::reverse",
                            GroupKernel<Body>{{this, split}, split.groups(launcher(), Policy::range)});
  }

  std::shared_ptr<const ModelTable> model_;
  Planes<Real> planes_;
  Gradient<Real> gradient_;
  TableGradientProblem<Real> problem_;
  std::size_t rows_per_thread_;
  Plane<Real> rows_;
};

/// Sets the states that follow from the parameters, and the tangents, for the banks of one chunk.
template <class Real, class Row>
struct StartStates {
  static constexpr int lanes = Row::lanes;
  static constexpr int chunk_size = 64 * lanes;

  std::shared_ptr<const ModelTable> model;
  std::shared_ptr<const Planes<Real>> planes;
  int samples;

  void operator()(int chunk) const {
    const KernelFloatMode mode;
    const Outline& shape = model->shape;
    std::vector<Row> rows(shape.parameters + shape.started.size(), Row(0));
    Row* starts = rows.data() + shape.parameters;
    for (Range left = Range{0, samples}.part(chunk, chunk_size); left.size() > 0; left.begin += lanes) {
      const std::size_t bytes = std::min(left.size(), lanes) * sizeof(Real);
      for (std::size_t k = 0; k < planes->parameters.size(); ++k)
        std::memcpy(static_cast<void*>(&rows[k]), planes->parameters[k] + left.begin, bytes);
      model->bank->call(Function::start, {rows.data(), starts});
      for (std::size_t k = 0; k < shape.started.size(); ++k)
        std::memcpy(planes->states[shape.started[k]] + left.begin, static_cast<const void*>(starts + k),
                    bytes);
    }
  }
};

template <class Row, class Real>
std::unique_ptr<Kernels> with_starts(std::unique_ptr<Kernels> kernels, const Space& space,
                                     const std::shared_ptr<const ModelTable>& model,
                                     const Ensemble<Real>& ensemble) {
  if (model->shape.started.empty()) return kernels;
  const StartStates<Real, Row> start{model, std::make_shared<Planes<Real>>(ensemble), kernels->size()};
  static_cast<CommonKernels&>(*kernels).launch_at_start([space, start] {
    static const std::string label = "covey::kernels::seed";
    const int chunks = divide_up(start.samples, start.chunk_size);
    if (chunks == 1 && can_run_on_caller(space, label)) return start(0);
    Kokkos::parallel_for(label, Kokkos::RangePolicy<Space, int>(space, 0, chunks), start);
  });
  return kernels;
}

}  // namespace

template <class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                      const Solver& solver, const Ensemble<Real>& ensemble, int team_size) {
  if (has_unwatched_steps(solver.scheme, ensemble.layout.watches_times(), model->shape.features)) {
    return with_starts<Wide<Real>>(
        std::make_unique<FixedStepKernels<Real>>(space, model, solver, ensemble, team_size), space, model,
        ensemble);
  }
  return make_watched_kernels(space, model, solver, ensemble, team_size);
}

template <class Real>
std::unique_ptr<Kernels> make_watched_kernels(const Space& space,
                                              const std::shared_ptr<const ModelTable>& model,
                                              const Solver& solver, const Ensemble<Real>& ensemble,
                                              int team_size) {
  return with_starts<StepwiseRow<Real>>(stepwise::make_cpu_kernels(space, model, solver, ensemble, team_size),
                                        space, model, ensemble);
}

template <class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                      const Solver& solver, const Ensemble<Real>& ensemble,
                                      const Gradient<Real>& gradient) {
  return with_starts<Wide<Real>>(
      std::make_unique<ReverseKernels<Real>>(space, model, solver, ensemble, gradient), space, model,
      ensemble);
}

template std::unique_ptr<Kernels> make_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                               const Solver&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                               const Solver&, const Ensemble<float>&, int);
template std::unique_ptr<Kernels> make_watched_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                                       const Solver&, const Ensemble<double>&, int);
template std::unique_ptr<Kernels> make_watched_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                                       const Solver&, const Ensemble<float>&, int);
template std::unique_ptr<Kernels> make_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                               const Solver&, const Ensemble<double>&,
                                               const Gradient<double>&);
template std::unique_ptr<Kernels> make_kernels(const Space&, const std::shared_ptr<const ModelTable>&,
                                               const Solver&, const Ensemble<float>&, const Gradient<float>&);

}  // namespace covey::table
