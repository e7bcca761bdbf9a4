#pragma once

// The stepwise kernels of a GPU: one sample a thread.

#include "covey/detail/kernels/gpu/chunks.hpp"
#include "covey/detail/kernels/stepwise/stepwise_kernels.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey::stepwise {

template <class Task>
struct ThreadBody {
  /// The attempts between refills. A thread may idle for some of them, but a refill stalls its thread group.
  static constexpr int quantum = 4;

  Task task;
  Launch launch;
  bool refills;
  /// Its tile is the thread group's chunk, which is sorted only if it has a map. That is then the launch's
  /// map too.
  gpu::MapSort chunks;
  Counters* counters;

  /// One loop serves all three ways to get a sample, so that the model's code is in the kernel once.
  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    if (launch.guarded && counters->all_ended(thread_group, launch.samples.count)) return;
    if (chunks.map != nullptr) chunks.sort(thread_group, task.sample_io.timeline, launch);
    const Range entries = refills ? Range{0, launch.samples.count} : chunks.tile(thread_group, launch);
    Tally tally;
    Arena<typename Task::System::T> unused;
    Pool<Task> pool(task, launch, tally, unused);
    bool samples_remain = true;
    int first = entries.begin;
    do {
      const bool wants = pool.is_empty() && samples_remain;
      const int entry =
          refills ? thread_group.take(&counters->next, wants ? 1 : 0) : first + thread_group.rank();
      if (wants && entry < entries.end) pool.admit(entry);
      if (wants) samples_remain = entry < entries.end;
      take_turns(pool, tally);
      if (!refills) first += thread_group.size();
    } while (refills ? thread_group.max(samples_remain || !pool.is_empty() ? 1 : 0) > 0
                     : first < entries.end);
    counters->add(thread_group, tally);
  }

  /// A warp takes as long as its slowest thread.
  KOKKOS_FORCEINLINE_FUNCTION void take_turns(Pool<Task>& pool, Tally& tally) const {
    for (int turn = 0; (turn < quantum || !refills) && warp::max(pool.is_empty() ? 0 : 1) > 0; ++turn) {
      tally.executed_steps += warp::max(pool.is_empty() ? 0 : pool.turn());
    }
  }
};

template <class M, class Real, bool Stiff>
using ThreadTask = std::conditional_t<Stiff, Task<ThreadSystem<M, Real>, SwitchingStepper>,
                                      Task<ThreadSystem<M, Real>, ExplicitStepper>>;

template <class M, class Real, bool Stiff>
class GpuStepwiseKernels final : public StepwiseKernels<ThreadTask<M, Real, Stiff>> {
 public:
  GpuStepwiseKernels(const Space& space, const M& model, const Solver& solver, const Ensemble<Real>& ensemble,
                     int team_size)
      : StepwiseKernels<ThreadTask<M, Real, Stiff>>(space, {model},
                                                    model_parts::watches_of<model_parts::OwnModel<M>>(),
                                                    solver, ensemble, team_size) {}

  bool packed() const override { return false; }
  int resident_lanes() const override {
    return this->launcher().resident_lanes(Kernel{{this->task(), {}, false, {}, nullptr}, 1});
  }

  void advance(const Launch& launch) override {
    this->launcher().launch(labels::advance, launch.policy, in_order(launch));
  }

  void record(const Launch& launch, int count) override {
    this->record_graph(labels::advance, launch.policy, in_order(launch), count);
  }

  void advance_persistent(const Launch& launch) override {
    Launcher& launcher = this->launcher();
    Kernel resident = kernel(launch, true, {launcher.group_size(launch.policy), nullptr, nullptr});
    resident.groups = Kokkos::min(resident.groups, launcher.resident_groups(launch.policy, resident));
    launcher.rewind();
    launcher.launch(labels::persistent, launch.policy, resident);
  }

  void advance_binned(const Launch& launch) override {
    const gpu::MapSort sort = this->sorter().map_sort(this->launcher(), launch.policy, this->size());
    Launch sorted = launch;
    sorted.samples.map = sort.map;
    this->launcher().launch(labels::binned, launch.policy, kernel(sorted, false, sort));
  }

 private:
  using Work = ThreadTask<M, Real, Stiff>;
  using Kernel = GroupKernel<ThreadBody<Work>>;

  void launch_plain(const Launch& launch) override {
    plain::for_each_sample(this->launcher(), launch, LoneSample<Work>{this->task()});
  }

  Kernel in_order(const Launch& launch) {
    return kernel(launch, false, {gpu::chunk_size(this->launcher(), launch), nullptr, nullptr});
  }

  Kernel kernel(const Launch& launch, bool refills, const gpu::MapSort& chunks) {
    this->launcher().note_shape(launch, 0, refills ? 0 : chunks.tile_size);
    return {{this->task(), launch, refills, chunks, this->launcher().counters()},
            gpu::groups_to_cover(launch, chunks.tile_size),
            chunks.map != nullptr ? gpu::MapSort::scratch_bytes : 0};
  }
};

}  // namespace covey::stepwise
