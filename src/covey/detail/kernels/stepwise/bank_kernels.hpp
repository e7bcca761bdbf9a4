#pragma once

// The stepwise kernels of a CPU. They are slow to compile, so each stepper has them in a file of its own.

#include "covey/detail/base/space.hpp"

#ifdef COVEY_ON_CPU

#include "covey/detail/kernels/cpu/tile_sort.hpp"
#include "covey/detail/kernels/cpu/work_split.hpp"
#include "covey/detail/kernels/stepwise/cpu_kernels.hpp"
#include "covey/detail/kernels/stepwise/quiet_banks.hpp"
#include "covey/detail/kernels/stepwise/stepwise_kernels.hpp"

namespace covey::stepwise {

/// A launch's budget rests on the usual cost of a step. One with many roots or saved times costs thousands of
/// times that, so a thread also looks at the clock now and then, and stops once the launch is far overdue.
struct Overtime {
  const Counters* counters;  ///< null for no limit
  int steps = 0;
  bool has_come = false;

  template <class Task>
  int turn(Pool<Task>& pool) {
    constexpr int steps_between_looks = 8;
    if (steps >= steps_between_looks) {
      steps = 0;
      has_come = has_come || (counters != nullptr && counters->is_far_overdue());
      if (has_come) pool.wind_down();
    }
    const int taken = pool.turn(steps_between_looks);
    steps += taken;
    return taken;
  }
};

/// How samples reach a pool's lanes.
enum class Feeding : std::uint8_t { by_banks, by_refills, after_quiet_banks };

template <class Task>
struct BankBody {
  using T = typename Task::System::T;
  static constexpr int lanes = Pool<Task>::lanes;

  Task task;
  Launch launch;
  Feeding feeding;
  cpu::WorkSplit split;
  T* memory;
  std::size_t rows_per_thread;

  template <class ThreadGroup>
  void operator()(const ThreadGroup& thread_group) const {
    if (launch.guarded && split.counters->all_ended(thread_group, launch.samples.count)) return;
    Tally tally;
    Arena<T> arena{memory +
                   rows_per_thread * (thread_group.id() * thread_group.size() + thread_group.rank())};
    Overtime overtime{split.counters};
    const auto start_only = [&](Range chunk) { tally.ended += start(chunk.share(thread_group)); };
    with_pool(task, launch, tally, arena, [&](Pool<Task>& pool) {
      const auto advance = [&](Range chunk) {
        const Range own = chunk.share(thread_group, lanes);
        if (feeding == Feeding::after_quiet_banks)
          return feed_after_quiet_banks(own, arena, pool, tally, overtime);
        feed(own, pool, tally, overtime);
      };
      split.for_each_chunk_in_time(thread_group, launch, advance, start_only);
      while (!pool.is_empty()) turn(pool, tally, overtime);
    });
    split.counters->add(thread_group, tally);
  }

  [[gnu::noinline]] int start(Range entries) const {
    if (launch.samples.map == nullptr) return task.sample_io.start(entries.begin, entries.end);
    int ended = 0;
    for (int entry = entries.begin; entry < entries.end; ++entry)
      ended += task.sample_io.start(launch.samples.map[entry]);
    return ended;
  }

  [[gnu::noinline]] void feed(Range entries, Pool<Task>& pool, Tally& tally, Overtime& overtime) const {
    if (launch.starts) tally.ended += start(entries);
    for (int entry = entries.begin; entry < entries.end && !overtime.has_come; ++entry) {
      // Without refills, a bank of entries runs until its slowest is done.
      const bool waits = feeding == Feeding::by_banks && (entry - entries.begin) % lanes == 0;
      while (waits ? !pool.is_empty() : pool.is_full()) turn(pool, tally, overtime);
      pool.admit_started(pool.sample_of(entry), launch.budget);
    }
  }

  /// Sorts a tile, so that the samples of a bank end together.
  [[gnu::noinline]] void feed_after_quiet_banks([[maybe_unused]] Range tile, [[maybe_unused]] Arena<T> arena,
                                                Pool<Task>& pool, Tally& tally, Overtime& overtime) const {
    if constexpr (Task::Stepper::kind == StepperKind::runge_kutta) {
      using Banks = QuietBanks<typename Task::System::Real>;
      if (launch.starts) tally.ended += start(tile);
      cpu::TileSort sort;
      const auto [shortest, longest] =
          sort.sort(WarpGroup(0, 1), task.sample_io.timeline, tile, launch.budget);
      const std::uint16_t* order = shortest < longest ? sort.order() : nullptr;
      Banks banks(task.system, *task.tableau, task.sample_io, arena);
      for (int first = 0; first < tile.size() && !overtime.has_come; first += Banks::lanes) {
        const typename Banks::Places places(tile.size() - first, [&](int k) {
          return tile.begin + (order != nullptr ? order[first + k] : first + k);
        });
        banks.advance(places, launch.budget, tally, [&](int i, int steps) {
          if (steps == launch.budget) return;
          while (pool.is_full()) turn(pool, tally, overtime);
          pool.admit_started(i, launch.budget - steps);
        });
      }
    }
  }

  [[gnu::noinline]] static void turn(Pool<Task>& pool, Tally& tally, Overtime& overtime) {
    tally.executed_steps += std::int64_t{overtime.turn(pool)} * lanes;
  }
};

template <class Real, template <class> class Stepper>
class CpuStepwiseKernels final : public StepwiseKernels<Task<BankSystem<Real>, Stepper>>,
                                 public TapingKernels<Real> {
 public:
  using Work = Task<BankSystem<Real>, Stepper>;

  CpuStepwiseKernels(const Space& space, const std::shared_ptr<const ModelTable>& model, const Solver& solver,
                     const Ensemble<Real>& ensemble, int team_size)
      : StepwiseKernels<Work>(space, BankSystem<Real>(*model), model->shape.watches, solver, ensemble,
                              team_size),
        model_(model),
        has_quiet_banks_(solver.scheme == Scheme::rk4 && suits_quiet_banks(model->shape) &&
                         ensemble.layout.stops.empty() != ensemble.layout.times.empty() &&
                         ensemble.layout.peak_count() == 0 && !ensemble.layout.own_times),
        rows_per_thread_(rows_needed(this->task())),
        memory_(Kokkos::view_alloc(space, "covey::kernels::banks"),
                rows_per_thread_ * this->launcher().concurrency() * lanes) {}

  bool packed() const override { return true; }
  bool prefers_refills() const override { return !has_quiet_banks_; }
  int resident_lanes() const override { return this->launcher().concurrency() * lanes; }

  void advance(const Launch& launch) override {
    constexpr int short_budget = 8;
    this->launcher().launch(labels::advance, launch.policy,
                            kernel(launch, Feeding::by_banks, launch.budget > short_budget));
  }

  void record(const Launch& launch, int count) override {
    this->record_graph(labels::advance, launch.policy, kernel(launch, Feeding::by_banks, false), count);
  }

  void advance_persistent(const Launch& launch) override {
    this->launcher().launch(labels::persistent, launch.policy, kernel(launch, Feeding::by_refills, true));
  }

  void reserve(Workspace workspace) override {
    StepwiseKernels<Work>::reserve(has_quiet_banks_ && workspace == Workspace::bins ? Workspace::none
                                                                                    : workspace);
  }

  void advance_binned(const Launch& launch) override {
    if (has_quiet_banks_)
      return this->launcher().launch(labels::binned, launch.policy,
                                     kernel(launch, Feeding::after_quiet_banks, true));
    // A watched step costs so much that a launch of its own for the sort does not show.
    Launch sorted = launch;
    sorted.samples = this->sorter().sort(this->launcher(), this->timeline(), launch);
    advance(sorted);
  }

  bool advance_bank(int thread, Range samples, bool starts, int budget,
                    Tape<StepwiseRow<Real>>& tape) const override {
    const BankBody<Work> body{
        this->task(),      {.samples = {}, .budget = budget, .starts = starts, .holds_ended = true},
        Feeding::by_banks, {},
        nullptr,           0};
    Tally tally;
    Arena<StepwiseRow<Real>> arena{rows() + rows_per_thread_ * thread};
    with_pool(body.task, body.launch, tally, arena, [&](Pool<Work>& pool) {
      pool.record_on(tape);
      Overtime overtime{nullptr};
      body.feed(samples, pool, tally, overtime);
      while (!pool.is_empty()) BankBody<Work>::turn(pool, tally, overtime);
    });
    const Status* status = body.task.sample_io.timeline.status;
    return std::count(status + samples.begin, status + samples.end, Status::running) > 0;
  }

 private:
  static constexpr int lanes = StepwiseRow<Real>::lanes;

  StepwiseRow<Real>* rows() const { return reinterpret_cast<StepwiseRow<Real>*>(memory_.data()); }

  void launch_plain(const Launch& launch) override {
    using LoneWork = Task<BankSystem<Real, Real>, Stepper>;
    const LoneWork task{BankSystem<Real, Real>(*model_), this->task().tableau, this->task().sample_io,
                        this->task().lu_fallbacks};
    plain::for_each_sample(this->launcher(), launch, [&](int i, bool starts, int budget) {
      thread_local std::vector<Real> rows;
      if (rows.size() < rows_per_thread_) rows = std::vector<Real>(rows_per_thread_);
      Overtime overtime{this->launcher().counters()};
      if (starts) task.sample_io.start(i);
      if (budget == 0 || overtime.counters->is_far_overdue()) return false;
      Tally unused;
      Arena<Real> arena{rows.data()};
      bool has_run = false;
      with_pool(task, {.samples = {}, .budget = budget}, unused, arena, [&](Pool<LoneWork>& pool) {
        pool.admit(i);
        has_run = !pool.is_empty();
        while (!pool.is_empty()) overtime.turn(pool);
      });
      return has_run;
    });
  }

  std::size_t rows_needed(const Work& work) const {
    Arena<StepwiseRow<Real>> counting;
    Pool<Work>::Watched::make(work.system, *work.tableau, work.sample_io, counting, [](auto& /*stepper*/) {});
    if constexpr (Work::Stepper::kind == StepperKind::runge_kutta) {
      if (has_quiet_banks_) QuietBanks<Real>(work.system, *work.tableau, work.sample_io, counting);
    }
    // A gap keeps one thread's prefetches out of the next one's rows.
    return counting.used + 32;
  }

  GroupKernel<BankBody<Work>> kernel(const Launch& launch, Feeding feeding, bool on_demand) {
    Launcher& launcher = this->launcher();
    const int chunk = feeding == Feeding::after_quiet_banks
                          ? cpu::tile_size(launcher, launch, QuietBanks<Real>::lanes)
                          : cpu::chunk_size(launcher, launch, lanes, 8);
    const cpu::WorkSplit split = cpu::split_for(launcher, launch, chunk, on_demand);
    return {{this->task(), launch, feeding, split, rows(), rows_per_thread_},
            split.groups(launcher, launch.policy)};
  }

  std::shared_ptr<const ModelTable> model_;
  bool has_quiet_banks_;
  std::size_t rows_per_thread_;
  Plane<Real> memory_;
};

template <StepperKind Kind, class Real>
std::unique_ptr<Kernels> make_bank_kernels(const Space& space, const std::shared_ptr<const ModelTable>& model,
                                           const Solver& solver, const Ensemble<Real>& ensemble,
                                           int team_size) {
  if constexpr (Kind == StepperKind::rosenbrock) {
    return std::make_unique<CpuStepwiseKernels<Real, SwitchingStepper>>(space, model, solver, ensemble,
                                                                        team_size);
  } else if constexpr (Kind == StepperKind::taylor) {
    return std::make_unique<CpuStepwiseKernels<Real, TaylorStepper>>(space, model, solver, ensemble,
                                                                     team_size);
  } else {
    return std::make_unique<CpuStepwiseKernels<Real, ExplicitStepper>>(space, model, solver, ensemble,
                                                                       team_size);
  }
}

}  // namespace covey::stepwise

#endif
