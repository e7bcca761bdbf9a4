#pragma once

#include <Kokkos_Graph.hpp>
#include <optional>
#include <string>

#include "covey/detail/base/device.hpp"
#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/kernels/launch/thread_group.hpp"
#include "covey/detail/simd/float_mode.hpp"

namespace covey {

/// When a CPU's launches must end, so that the host can look at its signals.
struct TimeSlice {
  std::int64_t deadline;        ///< in ticks of the steady clock; 0 for none
  std::int64_t executed_steps;  ///< the count when the slice began
  /// Where in the batch launches begin, as a share of 2^32. It moves after a slice that ran out, or `masked`
  /// would compute the same ended samples for ever.
  std::uint32_t rotation;
};

/// What kernels count on the device. Each number has its own cache line, so that atomics run side by side.
struct Counters {
  static constexpr int spacing = 128;

  std::int64_t ended;
  char gap_after_ended[spacing];
  std::int64_t useful_steps;
  char gap_after_useful[spacing];
  std::int64_t executed_steps;
  std::int64_t lu_fallbacks;
  char gap_after_executed[spacing];
  int next;  ///< the shared counter from which one launch deals out its work
  char gap_after_next[spacing];
  TimeSlice slice;
  std::int64_t device_loop_launches;  ///< which the host cannot count

  /// For the host alone. A thread group gets its first chunk however late it is, until the slice has seen a
  /// step.
  bool is_overdue(bool is_first_chunk);
  /// Whether it is time to stop even within a chunk.
  bool is_far_overdue() const;

  /// Adds the tallies of a thread group's threads, with one atomic a number.
  template <class ThreadGroup>
  KOKKOS_FUNCTION void add(const ThreadGroup& thread_group, const Tally& own) {
    const Tally total = thread_group.sum(own);
    thread_group.once([&] {
      if (total.ended != 0) Kokkos::atomic_add(&ended, total.ended);
      if (total.useful_steps != 0) Kokkos::atomic_add(&useful_steps, total.useful_steps);
      if (total.executed_steps != 0) Kokkos::atomic_add(&executed_steps, total.executed_steps);
    });
  }

  /// The stop guard. `ended` may move while it is read, so the thread group agrees on one answer.
  template <class ThreadGroup>
  KOKKOS_FUNCTION bool all_ended(const ThreadGroup& thread_group, int samples) {
    // On a GPU Kokkos's atomic load is an exchange, for which all threads would queue.
    const std::int64_t now =
        on_cpu ? Kokkos::atomic_load(&ended) : *static_cast<volatile std::int64_t*>(&ended);
    return thread_group.max(now == samples ? 1 : 0) != 0;
  }
};

/// A kernel with its shape: `body(thread_group)` is called by every thread of `groups` thread groups.
template <class Body>
struct GroupKernel {
  Body body;
  int groups;
  std::size_t scratch_bytes = 0;
  /// Above 1 only for a body that does its work in `tally_lanes`.
  int vector_length = 1;

  KOKKOS_FUNCTION void operator()(int thread) const { run(WarpGroup(thread, groups)); }
  KOKKOS_FUNCTION void operator()(const TeamGroup::Member& team) const {
#ifdef KOKKOS_ENABLE_SYCL
    run(TeamGroup(team, vector_length));
#else
    run(TeamGroup(team));
#endif
  }

  template <class ThreadGroup>
  KOKKOS_FORCEINLINE_FUNCTION void run(const ThreadGroup& thread_group) const {
#ifdef COVEY_ON_CPU
    const KernelFloatMode mode;
#endif
    body(thread_group);
  }
};

/// Launches kernels on one execution space instance, under either policy, and owns their counters.
class Launcher {
 public:
  using Graph = Kokkos::Experimental::Graph<Space>;
  using Node = Kokkos::Experimental::GraphNodeRef<Space>;

  static constexpr int largest_gpu_team = 1024;

  /// A team size of 0 picks one for the back end.
  Launcher(const Space& space, int team_size);

  const Space& space() const { return space_; }
  Counters* counters() const { return counters_.data(); }
  /// Throws InputError on a vector length that this back end cannot have.
  void wish_for(const LaunchShape& shape);
  const LaunchShape& wish() const { return wish_; }
  int team_size() const { return team_size_; }
  int vector_length() const { return Kokkos::max(wish_.vector_length, 1); }

  /// On a GPU each vector lane is a thread, and a kernel without lanes gets as many threads in their place.
  int group_size(Policy policy) const {
    return policy == Policy::team ? team_size_ * (on_cpu ? 1 : vector_length()) : warp_width;
  }
  /// The thread groups that the hardware runs at one time.
  int resident_groups(Policy policy) const { return Kokkos::max(concurrency_ / group_size(policy), 1); }
  int concurrency() const { return concurrency_; }

  /// The thread groups of this kernel that the hardware runs at one time, which its registers may limit.
  template <class Body>
  int resident_groups(Policy policy, [[maybe_unused]] const GroupKernel<Body>& kernel) const {
#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
    // A block may use all the registers of a multiprocessor. So where they limit the largest block, that is
    // also what a multiprocessor holds.
    const int largest =
        Kokkos::TeamPolicy<Space>(space_, 1, 1).team_size_max(kernel, Kokkos::ParallelForTag());
    if (largest < largest_gpu_team)
      return multiprocessors(space_) * Kokkos::max(largest / group_size(policy), 1);
#endif
    return resident_groups(policy);
  }

  template <class Body>
  int resident_lanes(const GroupKernel<Body>& kernel) const {
    return resident_groups(Policy::range, kernel) * warp_width;
  }

  /// The most scratch memory that a team can have.
  static std::size_t scratch_limit();

  /// Throws InputError if the team or its scratch memory is too large, and DeviceError if the launch fails.
  template <class Body>
  void launch(const std::string& label, Policy policy, const GroupKernel<Body>& kernel) {
    count_launches(1);
#ifdef COVEY_ON_CPU
    if (policy == Policy::range && kernel.groups == 1 && can_run_on_caller(space_, label)) return kernel(0);
#endif
    with_policy(space_, policy, kernel, [&](const auto& threads, const auto& functor) {
      Kokkos::parallel_for(label, threads, functor);
    });
    check_launches(label);
  }

  /// The same under RangePolicy, for a body that is not written for teams.
  template <class Body>
  void launch_warps(const std::string& label, const GroupKernel<Body>& kernel) {
    count_launches(1);
    with_warps(space_, kernel, [&](const auto& threads, const auto& functor) {
      Kokkos::parallel_for(label, threads, functor);
    });
    check_launches(label);
  }

  /// A graph of `count` launches, one after the other.
  template <class Body>
  Graph record(const std::string& label, Policy policy, const GroupKernel<Body>& kernel, int count) const {
    return chain(space_, count, [&](Node last) {
      // A node's policy must name the default instance; the node runs on the graph's.
      with_policy(Space(), policy, kernel, [&](const auto& threads, const auto& functor) {
        last = last.then_parallel_for(label, threads, functor);
      });
      return last;
    });
  }

  /// A graph of `count` nodes in a row. `then(node)` adds one after another, and returns it.
  template <class Then>
  static Graph chain(const Space& space, int count, Then then) {
    const auto add_nodes = [&](const auto& root) {
      Node last = root;
      for (int node = 0; node < count; ++node) last = then(last);
    };
#if KOKKOS_VERSION >= 50100
    Graph graph =
        Kokkos::Experimental::create_graph(Kokkos::Experimental::get_device_handle(space), add_nodes);
#else
    Graph graph = Kokkos::Experimental::create_graph(space, add_nodes);
#endif
    graph.instantiate();
    return graph;
  }

  void count_launches(int count) {
    launches_ += count;
    is_read_ = false;
  }
  std::int64_t launches() const { return launches_; }

  /// Keeps the shape of a launch for the report, if it is the first to advance samples.
  void note_shape(const Launch& launch, int vector_length, int chunk_size,
                  LoopSchedule schedule = LoopSchedule::automatic);
  void note_shape(const LaunchShape& shape) { shape_ = shape_.value_or(shape); }
  LaunchShape shape() const { return shape_.value_or(LaunchShape{}); }

  void reset_counts();
  /// Sets Counters::next to 0, for the next launch.
  void rewind();
  /// See Kernels::begin_time_slice. No launch may be under way.
  void begin_time_slice(double seconds);
  /// Waits for the launches so far.
  Counters read() const;

  /// A TeamPolicy of the wished-for shape, for a functor that is no GroupKernel. Throws InputError if it
  /// cannot launch.
  template <class Teams, class Functor>
  Teams checked_teams(int league, [[maybe_unused]] const Functor& functor) const {
    check_team(0);
#ifdef COVEY_SIMULATED_GPU
    return Teams(space_, league, 1);
#else
    const Teams teams(space_, league, team_size_, vector_length());
    if constexpr (!on_cpu)
      check_registers(teams.team_size_max(functor, Kokkos::ParallelForTag()) * vector_length());
    return teams;
#endif
  }

 private:
  using Threads = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>;

  /// These throw InputError unless a GPU's team is whole warps and its scratch memory fits, and unless it has
  /// no more threads than a kernel allows.
  void check_team(std::size_t scratch_bytes) const;
  void check_registers(int most_threads) const;

  /// Calls `use` with the Kokkos policy and the functor of a launch.
  template <class Body, class Use>
  void with_policy(const Space& space, Policy policy, const GroupKernel<Body>& kernel, Use use) const {
    if (policy != Policy::team) return with_warps(space, kernel, use);
#ifdef KOKKOS_ENABLE_SYCL
    const int lanes = warp_width;  // see sycl_team.hpp
#else
    const int lanes = kernel.vector_length;
#endif
    const int threads = group_size(policy) / lanes;
    check_team(kernel.scratch_bytes);
#ifdef COVEY_SIMULATED_GPU
    use(Threads(space, 0, kernel.groups), simulated::Teams<GroupKernel<Body>>{kernel, threads});
#else
    Kokkos::TeamPolicy<Space> teams(space, kernel.groups, threads, lanes);
    if (kernel.scratch_bytes > 0) teams.set_scratch_size(0, Kokkos::PerTeam(kernel.scratch_bytes));
    if constexpr (!on_cpu) check_registers(teams.team_size_max(kernel, Kokkos::ParallelForTag()) * lanes);
    use(teams, kernel);
#endif
  }

  template <class Body, class Use>
  static void with_warps(const Space& space, const GroupKernel<Body>& kernel, Use use) {
#if defined(COVEY_SIMULATED_GPU)
    use(Threads(space, 0, kernel.groups), simulated::Warps<GroupKernel<Body>>{kernel});
#elif defined(KOKKOS_ENABLE_SYCL)
    // Kokkos takes the chunk for the work-group. Left to the runtime, that need not be whole sub-groups.
    constexpr int warps_of_work_group = 4;
    use(Threads(space, 0, kernel.groups * warp_width, Kokkos::ChunkSize(warps_of_work_group * warp_width)),
        kernel);
#else
    using Bounds = std::conditional_t<requires { Body::wants_small_blocks; },
                                      Kokkos::LaunchBounds<warp_width, 1>, Kokkos::LaunchBounds<>>;
    use(Kokkos::RangePolicy<Space, Kokkos::IndexType<int>, Bounds>(space, 0, kernel.groups * warp_width),
        kernel);
#endif
  }

  Space space_;
  int concurrency_;
  int team_size_;
  LaunchShape wish_;
  std::optional<LaunchShape> shape_;
  Kokkos::View<Counters, Space::memory_space> counters_;
  Kokkos::View<Counters, Kokkos::SharedHostPinnedSpace> host_counters_;
  mutable bool is_read_ = false;  ///< whether `host_counters_` are up to date
  std::int64_t launches_ = 0;
};

}  // namespace covey
