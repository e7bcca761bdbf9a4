#pragma once

#include "covey/detail/kernels/stepwise/watched_stepper.hpp"

namespace covey::stepwise {

/// All that a kernel needs to advance the samples of one batch.
template <class SystemType, template <class> class StepperOf>
struct Task {
  using System = SystemType;
  using Stepper = StepperOf<System>;

  System system;
  const typename Stepper::Tableau* tableau;
  SampleIo<typename System::Real> sample_io;
  std::int64_t* lu_fallbacks;  ///< among the Counters
};

/// A thread's lanes, and which sample is in each.
template <class Task>
class Pool {
 public:
  using System = typename Task::System;
  static constexpr int lanes = System::lanes;

  using Watched = WatchedStepper<System, typename Task::Stepper>;

  KOKKOS_FUNCTION Pool(const Task& task, const Launch& launch, Tally& tally, Watched& watched_stepper)
      : task_(task), launch_(launch), tally_(tally), watched_stepper_(watched_stepper) {}

  void record_on(Tape<typename System::T>& tape) { watched_stepper_.lanes.tape = &tape; }

  KOKKOS_FUNCTION bool is_full() const { return busy_ == ~std::uint64_t{0} >> (64 - lanes); }
  KOKKOS_FUNCTION bool is_empty() const { return busy_ == 0; }

  KOKKOS_FUNCTION int sample_of(int entry) const {
    return launch_.samples.map != nullptr ? launch_.samples.map[entry] : entry;
  }

  /// Starts the sample of a launch's entry if the launch starts the run, and gives it a free lane if it runs.
  KOKKOS_FUNCTION void admit(int entry) {
    const int i = sample_of(entry);
    if (launch_.starts) tally_.ended += task_.sample_io.start(i);
    admit_started(i, launch_.budget);
  }

  KOKKOS_FUNCTION void admit_started(int i, int budget) {
    if (task_.sample_io.timeline.status[i] != Status::running && !launch_.holds_ended) return;
    const int lane = lanes > 1 ? first_of(~busy_) : 0;
    busy_ |= std::uint64_t{1} << lane;
    position_[lane] = i;
    budget_[lane] = budget;
    load(lane);
  }

  /// Frees every lane as soon as it has finished the step that it is in.
  void wind_down() {
    std::fill_n(budget_, lanes, 0);
    watched_stepper_.lanes.allowed_steps =
        covey::min(watched_stepper_.lanes.allowed_steps, typename System::T(1));
  }

  /// Up to so many attempts in every lane, after which those that need no more in this launch are free.
  /// Returns the steps that were computed.
  int turn(int most_attempts) {
    prime();
    const int steps = attempt(most_attempts);
    if (has_spent_lanes()) release_spent_lanes();
    return steps;
  }

  /// The three parts of a turn.
  KOKKOS_FORCEINLINE_FUNCTION void prime() {
    if (needs_priming_) watched_stepper_.prime(Record{*this});
    needs_priming_ = false;
  }

  KOKKOS_FORCEINLINE_FUNCTION int attempt(int most_attempts) {
    const Record record{*this};
    if (launch_.holds_ended || covey::any_of(watched_stepper_.lanes.allowed_steps > T(0)))
      return watched_stepper_.advance(launch_.holds_ended ? 1 : most_attempts, record);
    record.note_peaks();
    return 0;
  }

  /// A sample that has more to do in this launch comes back into its lane.
  KOKKOS_FORCEINLINE_FUNCTION void release_spent_lanes() {
    watched_stepper_.prepare_to_store();
    for (std::uint64_t done = busy_ & zeros_of(watched_stepper_.lanes.allowed_steps); done != 0;
         done &= done - 1)
      release(lanes > 1 ? first_of(done) : 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has_spent_lanes() const {
    return covey::any_of(watched_stepper_.lanes.allowed_steps == T(0));
  }

 private:
  using T = typename System::T;

  struct Record {
    Pool& pool;

    KOKKOS_FORCEINLINE_FUNCTION double save(const T* y, int lane) const {
      const T* helpers = pool.watched_stepper_.lanes.helpers;
      return pool.task_.sample_io.save(pool.task_.system, pool.position_[lane], y, helpers, lane);
    }
    KOKKOS_FUNCTION void keep(int event, int lane, const T& now) const {
      pool.task_.sample_io.keep(pool.task_.system, pool.position_[lane], event, now,
                                pool.watched_stepper_.lanes, lane);
    }
    /// A lone lane may work in the planes themselves, which must stay as they are for a sample that has
    /// ended.
    KOKKOS_FORCEINLINE_FUNCTION void note_peaks() const {
      if (lanes > 1 || !pool.launch_.holds_ended || pool.runs(0)) pool.watched_stepper_.note_peaks();
    }
  };

  KOKKOS_FUNCTION bool runs(int lane) const {
    return task_.sample_io.timeline.status[position_[lane]] == Status::running;
  }

  KOKKOS_FUNCTION void load(int lane) {
    task_.sample_io.load(task_.system, position_[lane], budget_[lane], watched_stepper_.lanes, lane);
    const auto& refinement = task_.sample_io.refinement;
    const int i = position_[lane];
    watched_stepper_.tolerances.load(i, refinement.pass_of(i), refinement.follows_traces(i), lane);
    if (task_.sample_io.settling.rehearses(i)) watched_stepper_.tolerances.allow_few_steps(lane);
    needs_priming_ = true;
  }

  KOKKOS_FUNCTION void release(int lane) {
    if (runs(lane)) {
      watched_stepper_.tolerances.store(position_[lane], lane);
      budget_[lane] -=
          task_.sample_io.store(task_.system, position_[lane], watched_stepper_.lanes, lane, tally_);
    }
    if (runs(lane) && budget_[lane] > 0) return load(lane);
    busy_ &= ~(std::uint64_t{1} << lane);
  }

  const Task& task_;
  const Launch& launch_;
  Tally& tally_;
  Watched& watched_stepper_;
  int position_[lanes] = {};
  int budget_[lanes] = {};
  std::uint64_t busy_ = 0;  ///< a bit for each lane
  bool needs_priming_ = false;
};

/// Calls `use` with a pool that has no samples.
template <class Task, class Use>
KOKKOS_FORCEINLINE_FUNCTION void with_pool(const Task& task, const Launch& launch, Tally& tally,
                                           Arena<typename Task::System::T>& arena, const Use& use) {
  Pool<Task>::Watched::make(
      task.system, *task.tableau, task.sample_io, arena, [&](auto& watched_stepper) COVEY_INLINED_ON_GPU {
        Pool<Task> pool(task, launch, tally, watched_stepper);
        use(pool);
        if constexpr (Task::Stepper::is_implicit) {
          if (const std::int64_t fallbacks = watched_stepper.stepper.matrix().fallbacks(); fallbacks > 0)
            Kokkos::atomic_add(task.lu_fallbacks, fallbacks);
        }
      });
}

}  // namespace covey::stepwise
