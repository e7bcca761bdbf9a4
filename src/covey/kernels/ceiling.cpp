#include "covey/kernels/ceiling.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>

#include "covey/lanes/math.hpp"
#include "covey/lanes/vec.hpp"

namespace covey {
namespace {

constexpr int accumulators = 12;
constexpr int trials = 5;

template <class Real>
struct FmaChains {
#ifdef COVEY_ON_CPU
  using Number = Pack<Real>;
  static constexpr int chains = accumulators / 2;
  static constexpr int lanes = accumulators * Number::register_lanes;
#else
  using Number = Real;
  static constexpr int chains = accumulators;
  static constexpr int lanes = accumulators;
#endif

  // Known only at run time, and every lane reaches `sink`, so that no compiler can drop the loop.
  Real factor;
  int rounds;
  Plane<Real> sink;

  KOKKOS_FUNCTION void operator()(int item) const {
    Vec<Number, chains> sums;
    COVEY_UNROLL
    for (int k = 0; k < chains; ++k) sums[k] = start(k);
    const Number scale(factor);
    for (int round = 0; round < rounds; ++round) {
      COVEY_UNROLL
      for (int k = 0; k < chains; ++k) sums[k] = covey::fma(sums[k], scale, scale);
    }
    Number total(0);
    COVEY_UNROLL
    for (int k = 0; k < chains; ++k) total += sums[k];
    finish(total, item);
  }

#ifdef COVEY_ON_CPU
  Number start(int k) const { return {Number(factor * Real(k)).low, Number(factor * Real(k + chains)).low}; }
  void finish(const Number& total, int item) const { sink[item] = all_of(total > Number(0)) ? 1 : 0; }
#else
  KOKKOS_FUNCTION Number start(int k) const { return factor * Real(k); }
  KOKKOS_FUNCTION void finish(Number total, int item) const { sink[item] = total; }
#endif
};

struct Triad {
  Plane<double> a, b, c;
  KOKKOS_FUNCTION void operator()(int i) const { a[i] = b[i] + 3 * c[i]; }
};

}  // namespace

double measure_bandwidth(const Space& space, int processes) {
  const Kokkos::Profiling::ScopedRegion region("covey::bandwidth");
  const int size = (1 << 25) / std::clamp(processes, 1, 16);
  const auto zeros = [&] {
    return Plane<double>(Kokkos::view_alloc(space, "covey::bandwidth::array"), size);
  };
  const Triad triad{zeros(), zeros(), zeros()};
  // Pages that were only ever zeroed may all be the same one.
  Kokkos::deep_copy(space, triad.b, 1);
  Kokkos::deep_copy(space, triad.c, 2);
  double best = 0;
  for (int trial = 0; trial < trials; ++trial) {
    space.fence("covey::bandwidth::begin");
    const Kokkos::Timer timer;
    Kokkos::parallel_for("covey::bandwidth::triad", Kokkos::RangePolicy<Space, int>(space, 0, size), triad);
    space.fence("covey::bandwidth::end");
    best = std::max(best, 3.0 * sizeof(double) * size / timer.seconds());
  }
  return best;
}

template <class Real>
double measure_fma_rate(const Space& space, double seconds) {
  const Kokkos::Profiling::ScopedRegion region("covey::ceiling");
  // Many items a thread, dealt on demand, as the kernels' work is: one slow core must not lower the ceiling.
  const int items = space.concurrency() * (on_cpu ? 64 : 4);
  FmaChains<Real> kernel{Real(0.5), 256, allocate_plane<Real>(space, "covey::ceiling::sink", items)};
  const Kokkos::RangePolicy<Space, Kokkos::Schedule<Kokkos::Dynamic>, int> policy(space, 0, items,
                                                                                  Kokkos::ChunkSize(1));
  double best = 0;
  double first_seconds = 0;
  for (int trial = 0; trial <= trials; ++trial) {
    space.fence("covey::ceiling::begin");
    const Kokkos::Timer timer;
    Kokkos::parallel_for("covey::ceiling::fma", policy, kernel);
    space.fence("covey::ceiling::end");
    const double took = timer.seconds();
    const double fmas_per_round = double(items) * FmaChains<Real>::lanes;
    best = std::max(best, fmas_per_round * kernel.rounds / took);
    if (trial == 0) first_seconds = took;
    // On a busy machine a short trial is mostly the wait for a core, so it grows until its work shows.
    const double fewest = took < 2 * first_seconds ? 4.0 * kernel.rounds : 256;
    kernel.rounds =
        static_cast<int>(std::min(std::max(best * seconds / trials / fmas_per_round, fewest), 1e9));
  }
  return best;
}

template double measure_fma_rate<double>(const Space&, double);
template double measure_fma_rate<float>(const Space&, double);

}  // namespace covey
