#include "covey/detail/kernels/ceiling.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <algorithm>
#include <cmath>

#include "covey/detail/base/device.hpp"
#include "covey/detail/simd/math.hpp"
#include "covey/detail/simd/vec.hpp"

namespace covey {
namespace {

constexpr int trials = 5;
/// Mixes differ by one addition in so many instructions, up to half of them.
constexpr int mix_length = 22;

/// Independent chains of FMAs and additions: enough of them to fill every unit through its latency.
template <class Real>
struct InstructionMix {
#ifdef COVEY_ON_CPU
  using Number = Pack<Real>;
#if defined(__AVX512F__) || defined(__aarch64__)
  static constexpr int chains = 12;  // of two registers each, where there are 32
#else
  static constexpr int chains = 6;
#endif
  static constexpr int lanes = chains * Number::lanes;
  static constexpr int most_additions = mix_length / 2;
#else
  using Number = Real;
  static constexpr int chains = 12;
  static constexpr int lanes = chains;
  static constexpr int most_additions = 0;  // a GPU adds in its FMA units
#endif
  /// What each lane does in a round. The instructions of a round are a whole number of mixes.
  static constexpr int passes = mix_length / 2;

  // Known only at run time, and every lane reaches `sink`, so that no compiler can drop the loop.
  Real factor;
  int additions;  ///< in a mix
  int rounds;
  Plane<Real> sink;

  KOKKOS_FUNCTION void operator()(int item) const { run_mix_from<0>(item); }

  template <int Additions>
  KOKKOS_FUNCTION void run_mix_from(int item) const {
    if constexpr (Additions < most_additions) {
      if (additions > Additions) return run_mix_from<Additions + 1>(item);
    }
    Vec<Number, chains> sums;
    COVEY_UNROLL
    for (int k = 0; k < chains; ++k) sums[k] = start(k);
    const Number scale(factor);
    for (int round = 0; round < rounds; ++round) {
      COVEY_UNROLL
      for (int pass = 0; pass < passes; ++pass) {
        COVEY_UNROLL
        for (int k = 0; k < chains; ++k) {
          // The additions are spread evenly in time, and move from chain to chain.
          const int slot = pass * chains + (k + pass) % chains;
          const bool adds = slot * Additions % mix_length < Additions;
          sums[k] = adds ? sums[k] + scale : covey::fma(sums[k], scale, scale);
        }
      }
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
    wait_for(space, "covey::bandwidth::end");
    best = std::max(best, 3.0 * sizeof(double) * size / timer.seconds());
  }
  return best;
}

template <class Real>
double measure_instruction_rate(const Space& space, double seconds, double share_of_additions) {
  const Kokkos::Profiling::ScopedRegion region("covey::ceiling");
  // Many items a thread, dealt on demand, as the kernels' work is: one slow core must not lower the ceiling.
  const int items = space.concurrency() * (on_cpu ? 64 : 4);
  // Rounded up, since more additions can only raise the rate.
  const auto additions = static_cast<int>(std::ceil(share_of_additions * mix_length - 1e-9));
  constexpr int fewest_rounds = 24;
  InstructionMix<Real> kernel{Real(0.5), additions, fewest_rounds,
                              allocate_plane<Real>(space, "covey::ceiling::sink", items)};
  const Kokkos::RangePolicy<Space, Kokkos::Schedule<Kokkos::Dynamic>, int> policy(space, 0, items,
                                                                                  Kokkos::ChunkSize(1));
  double best = 0;
  double first_seconds = 0;
  for (int trial = 0; trial <= trials; ++trial) {
    space.fence("covey::ceiling::begin");
    const Kokkos::Timer timer;
    Kokkos::parallel_for("covey::ceiling::fma", policy, kernel);
    wait_for(space, "covey::ceiling::end");
    const double took = timer.seconds();
    const double per_round = double(items) * kernel.lanes * kernel.passes;
    best = std::max(best, per_round * kernel.rounds / took);
    if (trial == 0) first_seconds = took;
    // On a busy machine a short trial is mostly the wait for a core, so it grows until its work shows.
    const double fewest = took < 2 * first_seconds ? 4.0 * kernel.rounds : fewest_rounds;
    kernel.rounds = static_cast<int>(std::min(std::max(best * seconds / trials / per_round, fewest), 1e9));
  }
  return best;
}

template double measure_instruction_rate<double>(const Space&, double, double);
template double measure_instruction_rate<float>(const Space&, double, double);

}  // namespace covey
