#pragma once

// The stepwise kernels of a GPU: one sample a thread. They run on a CPU too, which is how tests reach them.

#include "covey/kernels/stepwise/stepwise_kernels.hpp"
#include "covey/steppers/system.hpp"

namespace covey::stepwise {

template <class Task>
struct ThreadBody {
  /// The attempts between refills. A thread may idle for some of them, but a refill stalls its crew.
  static constexpr int quantum = 4;

  Task task;
  Launch launch;
  bool refills;
  Counters* counters;

  template <class Crew>
  KOKKOS_FUNCTION void operator()(const Crew& crew) const {
    if (launch.guarded && counters->all_ended(crew, launch.samples.count)) return;
    Tally tally;
    Arena<typename Task::System::T> unused;
    Pool<Task> pool(task, launch, tally, unused);
    bool samples_remain = true;
    do {
      const bool wants = pool.is_empty() && samples_remain;
      const int entry =
          refills ? crew.take(&counters->next, wants ? 1 : 0) : crew.id() * crew.size() + crew.rank();
      if (wants && entry < launch.samples.count) pool.admit(entry);
      if (wants) samples_remain = refills && entry < launch.samples.count;
      take_turns(pool, tally);
    } while (refills && crew.max(samples_remain || !pool.is_empty() ? 1 : 0) > 0);
    counters->add(crew, tally);
  }

  /// A warp takes as long as its slowest thread.
  KOKKOS_FORCEINLINE_FUNCTION void take_turns(Pool<Task>& pool, Tally& tally) const {
    for (int turn = 0; (turn < quantum || !refills) && warp::max(pool.is_empty() ? 0 : 1) > 0; ++turn) {
      tally.executed_steps += warp::max(!pool.is_empty() && pool.turn() ? 1 : 0);
    }
  }
};

template <class M, class Real, bool Stiff>
using ThreadTask = std::conditional_t<Stiff, Task<ThreadSystem<M, Real>, RosenbrockStepper>,
                                      Task<ThreadSystem<M, Real>, ExplicitStepper>>;

template <class M, class Real, bool Stiff>
class ThreadedKernels final : public StepwiseKernels<ThreadTask<M, Real, Stiff>> {
 public:
  ThreadedKernels(const Space& space, const M& model, const Solver& solver, const Ensemble<Real>& ensemble,
                  int team_size)
      : StepwiseKernels<ThreadTask<M, Real, Stiff>>(space, {model}, model_parts::stops_of<M>(), solver,
                                                    ensemble, team_size) {}

  bool packed() const override { return false; }
  int resident_lanes() const override { return this->launcher().concurrency(); }

  void advance(const Launch& launch) override {
    this->launcher().launch(labels::advance, launch.policy, kernel(launch, false));
  }

  void record(const Launch& launch, int count) override {
    this->record_graph(labels::advance, launch.policy, kernel(launch, false), count);
  }

  void advance_persistent(const Launch& launch) override {
    auto resident = kernel(launch, true);
    resident.crews = Kokkos::min(resident.crews, this->launcher().resident_crews(launch.policy, resident));
    this->launcher().rewind();
    this->launcher().launch(labels::persistent, launch.policy, resident);
  }

 private:
  CrewKernel<ThreadBody<ThreadTask<M, Real, Stiff>>> kernel(const Launch& launch, bool refills) const {
    const int crews =
        Kokkos::max(divide_up(launch.samples.count, this->launcher().crew_size(launch.policy)), 1);
    return {{this->task(), launch, refills, this->launcher().counters()}, crews};
  }
};

}  // namespace covey::stepwise
