#pragma once

// TeamGroup on the simulated GPU, and the functors that run a kernel's thread groups as fibers.

#include <cstdio>
#include <cstdlib>

#include "covey/detail/kernels/launch/thread_group.hpp"
#include "simulated_gpu/device.hpp"

namespace covey {

/// As under Kokkos on a GPU, each vector lane is a thread. Outside `tally_lanes` the lanes of a rank do the
/// same work, and only the first one's values count.
class TeamGroup {
 public:
  struct Member {
    int id, groups, thread, size, vector_length;
    std::vector<char>* scratch;
  };
  static constexpr bool has_scratch = true;

  explicit TeamGroup(const Member& team) : team_(team) {}

  int id() const { return team_.id; }
  int groups() const { return team_.groups; }
  int rank() const { return team_.thread / team_.vector_length; }
  int size() const { return team_.size; }
  void barrier() const { meet(simulated::Purpose::barrier, 0); }
  int max(int value) const {
    return static_cast<int>(meet(simulated::Purpose::max, value, INT32_MIN).largest);
  }
  std::int64_t sum(std::int64_t value) const {
    return meet(simulated::Purpose::sum, value).sums_before.back();
  }
  Tally sum(const Tally& own) const {
    return {sum(own.ended), sum(own.useful_steps), sum(own.executed_steps)};
  }

  template <class Work>
  void once(Work work) const {
    if (team_.thread == 0) work();
  }

  template <class Work>
  Tally tally_lanes(int vector_length, Work work) const {
    Tally own;
    work(rank() * vector_length + lane(), own);
    return {over_lanes(own.ended), over_lanes(own.useful_steps), over_lanes(own.executed_steps)};
  }

  int prefix(int amount) const {
    return static_cast<int>(meet(simulated::Purpose::scan, amount).sums_before[team_.thread - lane()]);
  }

  int take(int* counter, int amount) const {
    const int total = static_cast<int>(sum(amount));
    return prefix(amount) +
           static_cast<int>(sum(team_.thread == 0 ? Kokkos::atomic_fetch_add(counter, total) : 0));
  }

  int claim(int* counter) const {
    return static_cast<int>(sum(team_.thread == 0 ? Kokkos::atomic_fetch_add(counter, 1) : 0));
  }

  void* scratch(std::size_t bytes) const {
    if (bytes <= team_.scratch->size()) return team_.scratch->data();
    std::fprintf(stderr, "simulated GPU: a team took more scratch memory than its launch asked for\n");
    std::abort();
  }

  template <class T>
  T& scratch() const {
    return *static_cast<T*>(scratch(sizeof(T)));
  }

 private:
  int lane() const { return team_.thread % team_.vector_length; }

  const simulated::Minutes& meet(simulated::Purpose purpose, std::int64_t value,
                                 std::int64_t nothing = 0) const {
    return simulated::meet(simulated::Scope::team, purpose, lane() == 0 ? value : nothing);
  }

  std::int64_t over_lanes(std::int64_t value) const {
    if (team_.vector_length == 1) return value;
    const auto& sums = simulated::meet(simulated::Scope::warp, simulated::Purpose::scan, value).sums_before;
    const int first = team_.thread % warp_width - lane();
    return sums[first + team_.vector_length] - sums[first];
  }

  const Member& team_;
};

namespace simulated {

template <class Kernel>
struct Warps {
  Kernel kernel;

  void operator()(int thread_group) const {
    if (begin_group(thread_group))
      run_block(warp_width,
                [&](int rank) { kernel.run(WarpGroup(thread_group * warp_width + rank, kernel.groups)); });
    end_group(thread_group, kernel.groups);
  }
};

template <class Kernel>
struct Teams {
  Kernel kernel;
  int team_size;

  void operator()(int thread_group) const {
    std::vector<char> scratch(kernel.scratch_bytes, char{0x5A});
    if (begin_group(thread_group)) {
      run_block(team_size * kernel.vector_length, [&](int thread) {
        const TeamGroup::Member team{thread_group, kernel.groups,        thread,
                                     team_size,    kernel.vector_length, &scratch};
        kernel.run(TeamGroup(team));
      });
    }
    end_group(thread_group, kernel.groups);
  }
};

}  // namespace simulated
}  // namespace covey
