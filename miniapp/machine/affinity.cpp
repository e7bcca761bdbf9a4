#include "machine/affinity.hpp"

#include <sched.h>

#include <Kokkos_Core.hpp>

namespace covey::app {
namespace {

Cores cores_of_this_thread() {
  Cores cores;
#ifdef __linux__
  cpu_set_t mask;
  if (::sched_getaffinity(0, sizeof mask, &mask) != 0) return cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.insert(core);
  }
#endif
  return cores;
}

void bind_this_thread([[maybe_unused]] const Cores& cores) {
#ifdef __linux__
  cpu_set_t mask;
  CPU_ZERO(&mask);
  for (const int core : cores) CPU_SET(core, &mask);
  ::sched_setaffinity(0, sizeof mask, &mask);
#endif
}

}  // namespace

Cores startup_cores() {
  Cores cores = cores_of_this_thread();
#ifdef KOKKOS_ENABLE_OPENMP
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    cores.insert(ids.begin(), ids.end());
  }
#endif
  return cores;
}

ThreadsByCores cores_of_threads() {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const Host host;
  std::vector<Cores> cores(host.concurrency());
  const Kokkos::RangePolicy<Host> one_each(host, 0, cores.size(), Kokkos::ChunkSize(1));
  Kokkos::parallel_for("covey::app::affinity", one_each,
                       [&](std::size_t thread) { cores[thread] = cores_of_this_thread(); });
  host.fence("covey::app::affinity");
  ThreadsByCores threads;
  for (const Cores& own : cores) ++threads[own];
  return threads;
}

void with_startup_affinity(const std::function<void()>& start) {
  const Cores bound = cores_of_this_thread();
  bind_this_thread(startup_cores());
  start();
  bind_this_thread(bound);
}

}  // namespace covey::app
