#include "covey/detail/kernels/launch/launcher.hpp"

#include <chrono>
#include <utility>

#include "covey/detail/base/error.hpp"

namespace covey {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int usual_gpu_team = 256;

/// Under Kokkos::AUTO some back ends choose only at the launch, and until then give a team size of -1.
int usual_team([[maybe_unused]] const Space& space) {
#ifdef COVEY_ON_CPU
  using Teams = Kokkos::TeamPolicy<Space>;
  return Teams(space, 1, Kokkos::AUTO)
      .team_size_recommended([](const Teams::member_type& /*team*/) {}, Kokkos::ParallelForTag());
#else
  return usual_gpu_team;
#endif
}

int checked_team_size(const Space& space, int requested) {
  if (requested == 0) return usual_team(space);
  // Kokkos's host teams end at 64.
  const int largest = on_cpu ? Kokkos::min(space.concurrency(), 64) : int{Launcher::largest_gpu_team};
  if (requested < 0 || requested > largest) {
    throw InputError("team_size is 1 to " + std::to_string(largest) + " here, not " +
                     std::to_string(requested));
  }
  return requested;
}

std::string team_text(int team_size, int vector_length) {
  return "team_size " + std::to_string(team_size) +
         (vector_length > 1 ? " with vector_length " + std::to_string(vector_length) : "");
}

template <class T>
void clear(const Space& space, T* object) {
  if constexpr (on_cpu) {
    space.fence("covey::kernels::clear");
    *object = T{};
  } else {
    Kokkos::deep_copy(space, Plane<char>(reinterpret_cast<char*>(object), sizeof(T)), char{0});
  }
}

/// A GPU starts another kernel sooner than it starts a copy.
struct Publish {
  const Counters* from;
  Counters* to;

  KOKKOS_FUNCTION void operator()(int /*thread*/) const {
    to->ended = from->ended;
    to->useful_steps = from->useful_steps;
    to->executed_steps = from->executed_steps;
    to->lu_fallbacks = from->lu_fallbacks;
    to->next = from->next;
    to->device_loop_launches = from->device_loop_launches;
  }
};

}  // namespace

bool Counters::is_overdue(bool is_first_chunk) {
  if (is_first_chunk && Kokkos::atomic_load(&executed_steps) == slice.executed_steps) return false;
  return Clock::now().time_since_epoch().count() > slice.deadline;
}

bool Counters::is_far_overdue() const {
  constexpr Clock::duration grace = std::chrono::milliseconds(500);
  return slice.deadline != 0 && (Clock::now().time_since_epoch() - grace).count() > slice.deadline;
}

Launcher::Launcher(const Space& space, int team_size)
    : space_(space),
      concurrency_(resident_threads(space)),
      team_size_(checked_team_size(space, team_size)),
      wish_{.team_size = team_size},
      counters_(Kokkos::view_alloc(space, "covey::kernels::counters")) {
  if constexpr (!on_cpu) host_counters_ = decltype(host_counters_)("covey::kernels::host_counters");
}

void Launcher::wish_for(const LaunchShape& shape) {
  wish_ = {wish_.team_size, shape.vector_length, shape.chunk_size, shape.schedule};
  if (on_cpu) return;
  if (vector_length() > warp_width) {
    throw InputError("vector_length is at most " + std::to_string(warp_width) +
                     " here, the width of a warp, not " + std::to_string(vector_length()));
  }
  if (wish_.team_size == 0) team_size_ = usual_gpu_team / vector_length();
}

std::size_t Launcher::scratch_limit() {
#ifdef COVEY_SIMULATED_GPU
  return simulated::scratch_limit;
#else
  return Kokkos::TeamPolicy<Space>::scratch_size_max(0);
#endif
}

void Launcher::check_team(std::size_t scratch_bytes) const {
  if (on_cpu) return;
  if (group_size(Policy::team) % warp_width != 0) {
    throw InputError(team_text(team_size_, vector_length()) +
                     " cannot launch: a team must be whole warps of " + std::to_string(warp_width) +
                     " threads");
  }
  check_registers(largest_gpu_team);
  if (scratch_bytes > scratch_limit()) {
    throw InputError("chunk_size " + std::to_string(wish_.chunk_size) + " cannot launch: it needs " +
                     std::to_string(scratch_bytes) + " bytes of scratch memory, and a team has at most " +
                     std::to_string(scratch_limit()));
  }
}

void Launcher::check_registers(int most_threads) const {
  if (on_cpu || group_size(Policy::team) <= most_threads) return;
  throw InputError(team_text(team_size_, vector_length()) + " cannot launch: this GPU allows " +
                   std::to_string(most_threads) + " threads in a team for this model and method");
}

void Launcher::note_shape(const Launch& launch, int vector_length, int chunk_size, LoopSchedule schedule) {
  if (launch.budget == 0) return;
  if (launch.policy != Policy::team) return note_shape({0, 0, chunk_size, schedule});
  const int lanes = on_cpu ? 1 : Kokkos::max(vector_length, 1);
  note_shape({group_size(Policy::team) / lanes, vector_length, chunk_size, schedule});
}

void Launcher::reset_counts() {
  clear(space_, counters());
  is_read_ = false;
  launches_ = 0;
  shape_.reset();
}

void Launcher::rewind() {
  clear(space_, &counters()->next);
  is_read_ = false;
}

void Launcher::begin_time_slice(double seconds) {
  if (!on_cpu) return;
  TimeSlice& slice = counters()->slice;
  if (seconds == 0) {
    slice.deadline = 0;
    return;
  }
  // Steps of the golden ratio spread the starts evenly, however few launches there are.
  constexpr std::uint32_t golden_share = 0x9E3779B9;
  const Clock::duration now = Clock::now().time_since_epoch();
  if (slice.deadline != 0 && now.count() > slice.deadline) slice.rotation += golden_share;
  slice.deadline =
      std::chrono::ceil<Clock::duration>(std::chrono::duration<double>(seconds)).count() + now.count();
  slice.executed_steps = counters()->executed_steps;
}

Counters Launcher::read() const {
  static const std::string label = "covey::kernels::read";
  if constexpr (!on_cpu) {
    if (!std::exchange(is_read_, true))
      Kokkos::parallel_for(label, Threads(space_, 0, 1), Publish{counters(), host_counters_.data()});
  }
  wait_for(space_, label);
  return on_cpu ? *counters() : host_counters_();
}

}  // namespace covey
