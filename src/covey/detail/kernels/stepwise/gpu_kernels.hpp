#pragma once

// The stepwise kernels of a GPU: one sample a thread.

#include "covey/detail/kernels/gpu/chunks.hpp"
#include "covey/detail/kernels/stepwise/stepwise_kernels.hpp"
#include "covey/detail/methods/system.hpp"

namespace covey::stepwise {

/// How a thread comes by the entries of a launch.
struct Supply {
  Range entries;
  int rank = 0;            ///< without a counter it takes the entry so far from the first,
  int stride = 1;          ///< and then every one that is so much further on
  int* counter = nullptr;  ///< from which its warp takes entries whenever some of its threads have none
  bool has_warp = true;    ///< false in the plain loop, whose threads have no word with each other
};

/// Has a thread advance the samples of its supply.
///
/// A warp alternates between steps and *visits* to the planes, in which threads store, compare, restart and
/// load samples. A visit stalls the whole warp, however few threads need it, and with many results it takes
/// as long as hundreds of steps. So threads wait for the next until they have lost as much time as the last
/// one cost the warp. No result depends on when that is.
template <class Task>
class ThreadLoop {
 public:
  KOKKOS_FUNCTION ThreadLoop(const Supply& supply, Pool<Task>& pool, Tally& tally)
      : supply_(supply), pool_(pool), tally_(tally), first_(supply.entries.begin) {}

  /// One loop serves all ways to get a sample, so that the model's code is in it once.
  KOKKOS_FORCEINLINE_FUNCTION void run() {
    do {
      const std::int64_t start = clock_.ticks();
      visit();
      const int stepping = count_in_warp(is_stepping_);
      take_steps(stepping, clock_.ticks() - start);
    } while (count_in_warp(samples_remain_ || !pool_.is_empty()) > 0);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int count_in_warp(bool holds) const {
    return supply_.has_warp ? warp::count(holds) : int{holds};
  }

  KOKKOS_FORCEINLINE_FUNCTION void visit() {
    if (!is_stepping_ && !pool_.is_empty()) pool_.release_spent_lanes();
    const bool refills = supply_.counter != nullptr;
    // Without refills, the threads of a warp take their next samples together.
    const bool is_free = refills ? pool_.is_empty() : count_in_warp(!pool_.is_empty()) == 0;
    const bool wants = is_free && samples_remain_;
    const int entry =
        refills ? WarpGroup(supply_.rank, 1).take(supply_.counter, int{wants}) : first_ + supply_.rank;
    if (wants) {
      samples_remain_ = entry < supply_.entries.end;
      if (samples_remain_) pool_.admit(entry);
      first_ += supply_.stride;
    }
    is_stepping_ = !pool_.is_empty();
    pool_.prime();
  }

  KOKKOS_FORCEINLINE_FUNCTION void take_steps(int stepping, std::int64_t ticks_of_visit) {
    const bool is_idle = pool_.is_empty() && (!samples_remain_ || supply_.counter == nullptr);
    const int working = count_in_warp(!is_idle);
    std::int64_t patience = working * ticks_of_visit;
    for (std::int64_t last = clock_.ticks(); stepping > 0;) {
      const int steps = is_stepping_ ? pool_.attempt(1) : 0;
      tally_.executed_steps += supply_.has_warp ? warp::max(steps) : steps;
      is_stepping_ = is_stepping_ && !pool_.has_spent_lanes();
      stepping = count_in_warp(is_stepping_);
      const std::int64_t now = clock_.ticks();
      patience -= (working - stepping) * (now - last);
      last = now;
      if (count_in_warp(patience < 0) > 0) return;
    }
  }

  const Supply& supply_;
  Pool<Task>& pool_;
  Tally& tally_;
  warp::Clock clock_;
  int first_;  ///< without refills, the entry of rank 0 in the next turn
  bool samples_remain_ = true;
  bool is_stepping_ = false;  ///< false for a thread that has no sample, or waits for a visit
};

/// Every kernel calls this one function, so that the model's code is compiled once. The task lies in the
/// device's memory, since a kernel's arguments would be copied to each thread's stack.
template <class Task>
COVEY_NOT_INLINED KOKKOS_FUNCTION Tally advance_samples(const Task* task, Launch launch, Supply supply) {
  Tally tally;
  Arena<typename Task::System::T> unused;
  with_pool(*task, launch, tally, unused,
            [&](Pool<Task>& pool) COVEY_INLINED_ON_GPU { ThreadLoop<Task>(supply, pool, tally).run(); });
  return tally;
}

template <class Task>
struct ThreadBody {
  const Task* task;
  Launch launch;
  bool refills;
  /// Its tile is the thread group's chunk, which is sorted only if it has a map. That is then the launch's
  /// map too.
  gpu::MapSort chunks;
  Counters* counters;

  /// A few large samples then spread over all multiprocessors, and their stacks over all caches.
  static constexpr bool wants_small_blocks = true;

  template <class ThreadGroup>
  KOKKOS_FUNCTION void operator()(const ThreadGroup& thread_group) const {
    if (launch.guarded && counters->all_ended(thread_group, launch.samples.count)) return;
    if (chunks.map != nullptr) chunks.sort(thread_group, task->sample_io.timeline, launch);
    // nvcc 13.0 crashes if this choice stands within the braces below.
    const Range entries = refills ? Range{0, launch.samples.count} : chunks.tile(thread_group, launch);
    const Supply supply{entries, thread_group.rank(), thread_group.size(),
                        refills ? &counters->next : nullptr};
    counters->add(thread_group, advance_samples(task, launch, supply));
  }
};

/// The plain loop's work item.
template <class Task>
struct LoneThread {
  const Task* task;

  KOKKOS_FUNCTION void operator()(int i, bool starts, int budget) const {
    if (starts) task->sample_io.start(i);
    if (budget > 0)
      advance_samples(task, {.samples = {}, .budget = budget}, {.entries = {i, i + 1}, .has_warp = false});
  }
};

template <class Code, class Real, bool Stiff>
using ThreadTask = std::conditional_t<
    Stiff, Task<ThreadSystem<Code, Real>, SwitchingStepper>,
    std::conditional_t<(Code::shape.taylor_order > 0), Task<ThreadSystem<Code, Real>, TaylorStepper>,
                       Task<ThreadSystem<Code, Real>, ExplicitStepper>>>;

/// Without `HasEveryLoop` it can neither record a graph nor run the plain loop.
template <class Code, class Real, bool Stiff, bool HasEveryLoop = true>
class GpuStepwiseKernels final : public StepwiseKernels<ThreadTask<Code, Real, Stiff>> {
 public:
  GpuStepwiseKernels(const Space& space, const Code& code, const Watches& watches, const Solver& solver,
                     const Ensemble<Real>& ensemble, int team_size)
      : StepwiseKernels<ThreadTask<Code, Real, Stiff>>(space, {{}, code}, watches, solver, ensemble,
                                                       team_size),
        task_bytes_(uploaded(space, "covey::kernels::task",
                             std::span(reinterpret_cast<const char*>(&this->task()), sizeof(Work)))) {}

  bool packed() const override { return false; }
  int resident_lanes() const override {
    return this->launcher().resident_lanes(Kernel{{device_task(), {}, false, {}, nullptr}, 1});
  }

  void advance(const Launch& launch) override {
    this->launcher().launch(labels::advance, launch.policy, in_order(launch));
  }

  void record([[maybe_unused]] const Launch& launch, [[maybe_unused]] int count) override {
    if constexpr (HasEveryLoop)
      return this->record_graph(labels::advance, launch.policy, in_order(launch), count);
    throw std::logic_error("covey: these kernels were compiled without graphs");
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
  using Work = ThreadTask<Code, Real, Stiff>;
  using Kernel = GroupKernel<ThreadBody<Work>>;

  const Work* device_task() const { return reinterpret_cast<const Work*>(task_bytes_.data()); }

  void launch_plain(const Launch& launch) override {
    if constexpr (HasEveryLoop)
      return plain::for_each_sample(this->launcher(), launch, LoneThread<Work>{device_task()});
    CommonKernels::launch_plain(launch);
  }

  Kernel in_order(const Launch& launch) {
    return kernel(launch, false, {gpu::chunk_size(this->launcher(), launch), nullptr, nullptr});
  }

  Kernel kernel(const Launch& launch, bool refills, const gpu::MapSort& chunks) {
    this->launcher().note_shape(launch, 0, refills ? 0 : chunks.tile_size);
    return {{device_task(), launch, refills, chunks, this->launcher().counters()},
            gpu::groups_to_cover(launch, chunks.tile_size),
            chunks.map != nullptr ? gpu::MapSort::scratch_bytes : 0};
  }

  Plane<char> task_bytes_;
};

}  // namespace covey::stepwise
