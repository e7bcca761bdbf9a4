#include "covey/detail/kernels/plain_launch.hpp"

#include <atomic>

namespace covey::plain {
namespace {

struct Recount {
  Timeline timeline;
  const std::int32_t* rejected;
  int samples;
  int share;  ///< of each thread group, in whole warps
  int sign;
  Counters* counters;

  KOKKOS_FUNCTION void operator()(const WarpGroup& thread_group) const {
    const Range own = Range{0, samples}.part(thread_group.id(), share);
    Tally tally;
    for (int first = own.begin; first < own.end; first += warp_width) {
      const int i = first + thread_group.rank();
      const int taken = i < own.end ? timeline.taken[i] : 0;
      tally.ended += i < own.end && timeline.status[i] != Status::running ? 1 : 0;
      tally.useful_steps += taken;
      // A warp takes as long as its slowest thread.
      tally.executed_steps += warp::max(taken);
      if (rejected != nullptr) tally.executed_steps += warp::max(i < own.end ? rejected[i] : 0);
    }
    counters->add(thread_group, {sign * tally.ended, sign * tally.useful_steps, sign * tally.executed_steps});
  }
};

}  // namespace

LaunchShape shape_of(const Launcher& launcher, const Launch& launch) {
  const LaunchShape& wish = launcher.wish();
  const LoopSchedule wished = wish.schedule == LoopSchedule::dynamic ? wish.schedule : LoopSchedule::static_;
  // A GPU deals out blocks by itself, and Kokkos has no schedule or chunks for it.
  const LoopSchedule schedule = on_cpu ? wished : LoopSchedule::automatic;
  const auto chunk_or = [&](int usual) { return wish.chunk_size > 0 ? wish.chunk_size : usual; };
  if (launch.policy == Policy::team) {
    // A CPU's team meets at a barrier after each chunk, which one sample a thread would not pay for.
    const int turns = on_cpu ? 256 : 1;
    return {launcher.team_size(), launcher.vector_length(),
            chunk_or(launcher.team_size() * launcher.vector_length() * turns), schedule};
  }
  const Kokkos::RangePolicy<Space, int> samples(launcher.space(), 0, launch.samples.count);
  return {0, 0, on_cpu ? chunk_or(Kokkos::max(samples.chunk_size(), 1)) : 0, schedule};
}

void recount(Launcher& launcher, const Timeline& timeline, const std::int32_t* rejected, int samples,
             int sign) {
  const int warps = Kokkos::max(divide_up(samples, warp_width), 1);
  const int groups = Kokkos::min(warps, launcher.resident_groups(Policy::range));
  const Recount body{timeline, rejected,           samples, divide_up(warps, groups) * warp_width,
                     sign,     launcher.counters()};
  launcher.launch_warps("covey::kernels::recount", GroupKernel<Recount>{body, groups});
}

#ifdef COVEY_ON_CPU

void for_each_sample(Launcher& launcher, const Launch& launch,
                     const std::function<bool(int, bool, int)>& advance) {
  Counters& counters = *launcher.counters();
  // Only a sample that has moved can end the time slice, so every launch makes progress.
  std::atomic<bool> is_late = false;
  const auto in_time = [&](int i) {
    const bool may_move = !is_late.load(std::memory_order_relaxed);
    if (!may_move && !launch.starts) return;
    const KernelFloatMode mode;
    const bool has_moved = advance(i, launch.starts, may_move ? launch.budget : 0);
    if (has_moved && counters.slice.deadline != 0 && counters.is_overdue(false)) is_late = true;
  };
  const EachSample<decltype(in_time)> kernel{in_time, launch.samples.count, shape_of(launcher, launch)};
  if (kernel.shape.schedule == LoopSchedule::dynamic) {
    plain::launch<Kokkos::Dynamic>(launcher, launch.policy, kernel);
  } else {
    plain::launch<Kokkos::Static>(launcher, launch.policy, kernel);
  }
}

#endif

}  // namespace covey::plain
