#include "covey/detail/verify/verify_batch.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "covey/detail/base/host_parts.hpp"
#include "covey/detail/base/mixing.hpp"
#include "covey/detail/base/transfer.hpp"
#include "covey/detail/verify/closed_forms.hpp"
#include "covey/detail/verify/oscillator_reference.hpp"
#include "covey/detail/verify/oscillator_screen.hpp"

namespace covey {
namespace {

template <class Real>
Verdict verify_part(Reference reference, const Comparison<Real>& comparison, std::size_t begin,
                    std::size_t end) {
  if (reference == Reference::orbit) return verify_orbits(comparison, begin, end);
  return comparison.method.is_adaptive() ? verify_adaptive_oscillators(comparison, begin, end)
                                         : verify_oscillators(comparison, begin, end);
}

/// Without the saved states and sensitivities, which can be large and have no reference.
template <class Real>
Ensemble<Real> without_extras(Ensemble<Real> ensemble) {
  ensemble.layout.times.clear();
  ensemble.layout.sensitivities.clear();
  ensemble.saved.clear();
  ensemble.sensitivities.clear();
  ensemble.times_passed = {};
  return ensemble;
}

/// Fletcher's two sums, of the words and of those sums so far, in several lanes: one sees a change and the
/// other a move. The halves of a word are mixed first, or two flipped signs would cancel.
template <class T>
struct FletcherSums {
  static constexpr int lanes = on_cpu ? 16 : 1;
  static constexpr int item_size = on_cpu ? 2048 : 1;

  const T* values;
  int size;

  KOKKOS_FUNCTION void operator()(int item, std::uint64_t& total) const {
    using Bits = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
    Bits sums[lanes] = {};
    Bits sums_of_sums[lanes] = {};
    const auto add = [&](int i, int lane) {
      const auto word = Kokkos::bit_cast<Bits>(values[i + lane]);
      sums[lane] += word ^ word >> (4 * sizeof(Bits));
      sums_of_sums[lane] += sums[lane];
    };
    const int end = Kokkos::min((item + 1) * item_size, size);
    int i = item * item_size;
    for (; i + lanes <= end; i += lanes) {
      for (int lane = 0; lane < lanes; ++lane) add(i, lane);
    }
    for (int lane = 0; i + lane < end; ++lane) add(i, lane);
    std::uint64_t hash = mixed(0, item);
    for (int lane = 0; lane < lanes; ++lane) hash = mixed(mixed(hash, sums[lane]), sums_of_sums[lane]);
    total += hash;
  }
};

}  // namespace

template <class Real>
std::uint64_t fingerprint_of_inputs(const Space& space, const Ensemble<Real>& ensemble) {
  std::uint64_t total = 0;
  const auto add = [&](const auto& plane) {
    using Sums = FletcherSums<typename std::remove_cvref_t<decltype(plane)>::value_type>;
    const int size = plane.extent_int(0);
    std::uint64_t sum = 0;
    Kokkos::parallel_reduce("covey::verify::fingerprint",
                            Kokkos::RangePolicy<Space, int>(space, 0, divide_up(size, Sums::item_size)),
                            Sums{plane.data(), size}, sum);
    total = mixed(total, sum);
  };
  for (const Plane<Real>& parameter : ensemble.parameters) add(parameter);
  if (ensemble.layout.has_t0) add(ensemble.t0);
  if (ensemble.layout.has_t_end) {
    add(ensemble.t_end);
  } else {
    add(ensemble.requested_steps);
  }
  return total;
}

template <class Real>
Verdict verify_batch(const Space& space, Reference reference, const Ensemble<Real>& results,
                     const Solver& method, double tolerance_factor, const InputSource<Real>& source) {
  const Kokkos::Profiling::ScopedRegion region("covey::verify");
  // The screen's own rounding would swamp a tolerance that is much narrower than the usual one.
  const bool is_screened =
      reference == Reference::oscillator && !method.is_adaptive() && tolerance_factor >= 1;
  // On a CPU each thread's part of a slice stays in its cache from the draw to the check.
  const std::int64_t slice_size =
      on_cpu ? std::int64_t{1 << 14} * std::clamp(space.concurrency(), 2, 64) : 1 << 20;
  const Ensemble<Real> lean = without_extras(results);
  const std::int64_t size = lean.batch.size;
  const auto scratch = Ensemble<Real>::allocate(space, lean.layout, {0, std::min(size, slice_size)});
  const auto doubts = allocate_plane<std::uint8_t>(space, "covey::verify::doubts", scratch.batch.size);
  std::vector<std::uint8_t> is_doubtful;
  HostSamples<Real> host_inputs;
  HostSamples<Real> host_results;
  const Comparison<Real> comparison{host_inputs, host_results, method, tolerance_factor};
  const auto check = [&](std::size_t begin, std::size_t end) {
    if (!is_screened) return verify_part(reference, comparison, begin, end);
    Verdict part;
    for (std::size_t i = begin; i < end; ++i) {
      if (is_doubtful[i] != 0) part += verify_part(reference, comparison, i, i + 1);
    }
    return part;
  };

  const bool are_intact = fingerprint_of_inputs(space, results) == source.fingerprint;
  Verdict verdict;
  for (std::int64_t offset = 0; offset < size; offset += slice_size) {
    const Ensemble<Real> slice = lean.slice(offset, std::min(slice_size, size - offset));
    Ensemble<Real> inputs = scratch.reused_for(slice.batch);
    if (are_intact) {
      inputs.parameters = slice.parameters;
      inputs.t0 = slice.t0;
      inputs.t_end = slice.t_end;
      inputs.requested_steps = slice.requested_steps;
    }
    source.draw(inputs, are_intact);
    if (is_screened) {
      const Verdict cleared = screen_oscillators(space, inputs, slice, method, tolerance_factor, doubts);
      verdict += cleared;
      if (cleared.checked == slice.batch.size) continue;
      download(space, doubts, is_doubtful);
    }
    slice.copy_to(space, method, host_results);
    inputs.copy_to(space, method, host_inputs);
    for (const Verdict& part : map_host_parts("covey::verify::reference", slice.batch.size, check))
      verdict += part;
  }
  return verdict;
}

template std::uint64_t fingerprint_of_inputs(const Space&, const Ensemble<double>&);
template std::uint64_t fingerprint_of_inputs(const Space&, const Ensemble<float>&);
template Verdict verify_batch(const Space&, Reference, const Ensemble<double>&, const Solver&, double,
                              const InputSource<double>&);
template Verdict verify_batch(const Space&, Reference, const Ensemble<float>&, const Solver&, double,
                              const InputSource<float>&);

}  // namespace covey
