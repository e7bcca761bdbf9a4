#pragma once

// Reverse mode under RK4. Samples are binned by their steps, since a bank or warp turns round together.

#include <memory>

#include "covey/detail/base/error.hpp"
#include "covey/detail/ensemble/gradient.hpp"
#include "covey/detail/kernels/gpu/tile_sorter.hpp"
#include "covey/detail/kernels/reverse/sliced_kernels.hpp"
#include "covey/detail/kernels/reverse/sweep.hpp"

#ifdef COVEY_ON_CPU
#include "covey/detail/kernels/cpu/lockstep.hpp"
#include "covey/detail/kernels/cpu/tile_sort.hpp"
#include "covey/detail/kernels/cpu/work_split.hpp"
#endif

namespace covey::reverse {

template <class M, class Real>
class ModelKernels : public SlicedKernels {
 public:
  ModelKernels(const Space& space, const M& model, const Solver& solver, const Ensemble<Real>& ensemble,
               const Gradient<Real>& gradient)
      : SlicedKernels(space, ensemble, solver, 0),
        gradient_(gradient),
        problem_{make_problem<Rk4Tableau>(model, ensemble, timeline()), {}, {}, {}, abandoned()} {
    for (int k = 0; k < problem_.state_count; ++k) {
      problem_.weights[k] = gradient.weights[k].data();
      problem_.by_states[k] = gradient.by_states[k].data();
    }
    for (int k = 0; k < problem_.parameter_count; ++k)
      problem_.by_parameters[k] = gradient.by_parameters[k].data();
  }

  int step_cost() const override { return 5 * model_parts::rk4_cost<M>; }

 protected:
  const GradientProblem<M, Real>& problem() const { return problem_; }
  std::size_t slots() const { return Checkpoints::slots_for(timeline().max_steps); }

  template <class Body>
  void launch(const Body& body, int groups) {
    launcher().launch_warps("covey::kernels::reverse", GroupKernel<Body>{body, groups});
  }

 private:
  Gradient<Real> gradient_;  // keeps the problem's pointers alive
  GradientProblem<M, Real> problem_;
};

template <class M, class Real>
struct ThreadBody {
  GradientProblem<M, Real> problem;
  const std::int32_t* map;
  Range entries;
  Real* rows;
  Counters* counters;

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    const int thread = thread_group.id() * thread_group.size() + thread_group.rank();
    const int threads = thread_group.groups() * thread_group.size();
    Tally tally;
    Sweep<M, Real, Real, 1> sweep(problem, rows + thread, threads, tally);
    for (int entry = entries.begin + thread; entry < entries.end; entry += threads) {
      problem.start(map[entry]);
      sweep.run(map + entry, 1);
    }
    counters->add(thread_group, tally);
  }
};

/// One sample a thread, for a GPU.
template <class M, class Real>
class GpuReverseKernels final : public ModelKernels<M, Real> {
 public:
  GpuReverseKernels(const Space& space, const M& model, const Solver& solver, const Ensemble<Real>& ensemble,
                    const Gradient<Real>& gradient)
      : ModelKernels<M, Real>(space, model, solver, ensemble, gradient) {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;
    const std::size_t group_rows = this->slots() * M::states.size() * warp_width;
    const int wanted = divide_up(Kokkos::min(this->size(), resident_threads(space)), warp_width);
    groups_ = Kokkos::max(Kokkos::min(wanted, static_cast<int>(most_bytes / sizeof(Real) / group_rows)), 1);
    rows_ = allocate_plane<Real>(space, "covey::kernels::checkpoints", group_rows * groups_);
    sorter_.reserve(space, this->size());
  }

  bool packed() const override { return false; }
  int resident_lanes() const override { return groups_ * warp_width; }

 private:
  void sweep(Range entries) override {
    if (entries.begin == 0) {
      const Launch whole{.samples = {nullptr, this->size()}, .budget = INT32_MAX, .starts = true};
      sorted_ = sorter_.sort(this->launcher(), this->timeline(), whole);
    }
    this->launch(
        ThreadBody<M, Real>{this->problem(), sorted_.map, entries, rows_.data(), this->launcher().counters()},
        groups_);
  }

  int groups_;
  Plane<Real> rows_;
  gpu::TileSorter sorter_;
  Selection sorted_;
};

#ifdef COVEY_ON_CPU

/// Sorts each of a thread's tiles, and sweeps it a bank at a time.
template <class P, class BankSweep>
void sweep_tiles(const WarpGroup& thread_group, const P& problem, const cpu::WorkSplit& split,
                 BankSweep& sweep) {
  constexpr int lanes = BankSweep::lanes;
  cpu::TileSort sort;
  split.for_each_chunk(thread_group, [&](Range tile) {
    using cpu::start_samples;
    start_samples(problem, tile);
    const auto extremes = sort.sort(thread_group, problem.timeline, tile, INT32_MAX);
    const bool is_sorted = extremes.shortest != extremes.longest;
    for (int first = 0; first < tile.size() && !sweep.is_abandoned(); first += lanes) {
      const cpu::Listed<lanes> bank(tile.size() - first, [&](int k) {
        return tile.begin + (is_sorted ? sort.order()[first + k] : first + k);
      });
      sweep.run(bank.positions, bank.count);
    }
  });
}

template <class M, class Real>
class CpuReverseKernels final : public ModelKernels<M, Real> {
 public:
  CpuReverseKernels(const Space& space, const M& model, const Solver& solver, const Ensemble<Real>& ensemble,
                    const Gradient<Real>& gradient)
      : ModelKernels<M, Real>(space, model, solver, ensemble, gradient),
        rows_(allocate_plane<Real>(space, "covey::kernels::checkpoints",
                                   rows_per_thread() * BankSweep::width * space.concurrency())) {}

  bool packed() const override { return true; }
  int resident_lanes() const override { return this->launcher().concurrency() * lanes; }

 private:
  using BankSweep = Sweep<M, Real, Pack<Real>, 3>;
  static constexpr int lanes = BankSweep::lanes;

  struct Body {
    GradientProblem<M, Real> problem;
    cpu::WorkSplit split;
    Pack<Real>* rows;
    std::size_t rows_per_thread;

    void operator()(const WarpGroup& thread_group) const {
      Tally tally;
      BankSweep sweep(problem, rows + thread_group.id() * rows_per_thread, 1, tally);
      sweep_tiles(thread_group, problem, split, sweep);
      split.counters->add(thread_group, tally);
    }
  };

  std::size_t rows_per_thread() const { return this->slots() * BankSweep::rows_per_slot; }

  void sweep(Range entries) override {
    Launcher& launcher = this->launcher();
    const int tile = cpu::tile_size(entries.size(), launcher.concurrency(), lanes);
    const cpu::WorkSplit split{entries, tile, true, launcher.counters()};
    launcher.rewind();
    this->launch(Body{this->problem(), split, reinterpret_cast<Pack<Real>*>(rows_.data()), rows_per_thread()},
                 split.groups(launcher, Policy::range));
  }

  Plane<Real> rows_;
};

template <class M, class Real>
using NativeKernels = CpuReverseKernels<M, Real>;
#else
template <class M, class Real>
using NativeKernels = GpuReverseKernels<M, Real>;
#endif

template <class M, class Real>
std::unique_ptr<Kernels> make_reverse_kernels(const Space& space, const M& model, const Solver& solver,
                                              const Ensemble<Real>& ensemble,
                                              const Gradient<Real>& gradient) {
  if (const int links = Rk4Adjoint<M, Real>::links_needed(model); links > model_parts::tape_links<M>()) {
    throw InputError(
        "for a gradient this model needs: static constexpr int tape_links = " + std::to_string(links) + ";");
  }
  return std::make_unique<NativeKernels<M, Real>>(space, model, solver, ensemble, gradient);
}

}  // namespace covey::reverse
