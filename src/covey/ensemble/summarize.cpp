#include "covey/ensemble/summarize.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>

#include "covey/base/transfer.hpp"
#include "covey/ensemble/count_buckets.hpp"

namespace covey {
namespace {

constexpr int samples_per_item = on_cpu ? 8192 : 256;

struct Totals {
  std::int64_t status_counts[status_count] = {};
  std::int64_t sample_steps = 0;
  std::int64_t rejected_steps = 0;
  std::uint64_t checksum = 0;
};

/// Adds sign * value * 2^shift, for a value below 2^56.
KOKKOS_FORCEINLINE_FUNCTION void add_shifted(std::int64_t* digits, std::int64_t sign, std::uint64_t value,
                                             unsigned shift) {
  constexpr unsigned bits = Moments::digit_bits;
  constexpr std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  const std::uint64_t upper = value >> (bits - shift % bits);
  digits += shift / bits;
  digits[0] += sign * static_cast<std::int64_t>((value << shift % bits) & mask);
  digits[1] += sign * static_cast<std::int64_t>(upper & mask);
  digits[2] += sign * static_cast<std::int64_t>(upper >> bits);
}

KOKKOS_INLINE_FUNCTION void add_value(Moments& moments, double value) {
  const auto bits = Kokkos::bit_cast<std::uint64_t>(value);
  const auto exponent = static_cast<unsigned>(bits >> 52U) & 0x7FFU;
  const std::uint64_t implicit_one = std::uint64_t{1} << 52U;
  const std::uint64_t mantissa = (bits & (implicit_one - 1)) | (exponent > 0 ? implicit_one : 0);
  const unsigned shift = exponent > 0 ? exponent - 1 : 0;
  const auto negative = static_cast<std::int64_t>(bits >> 63U);
  add_shifted(moments.sum, 1 - 2 * negative, mantissa, shift);

  // The square has 106 bits, so it is added in three parts.
  const std::uint64_t high = mantissa >> 26U;
  const std::uint64_t low = mantissa - (high << 26U);
  add_shifted(moments.squares, 1, low * low, 2 * shift);
  add_shifted(moments.squares, 1, 2 * high * low, 2 * shift + 26);
  add_shifted(moments.squares, 1, high * high, 2 * shift + 52);

  const std::int64_t ordered = static_cast<std::int64_t>(bits) ^ (negative * INT64_MAX);
  moments.least = Kokkos::min(moments.least, ordered);
  moments.greatest = Kokkos::max(moments.greatest, ordered);
  ++moments.count;
}

/// Carries as it goes, so that a digit of the total grows by less than 2^32 for each item.
KOKKOS_INLINE_FUNCTION void commit_digits(std::int64_t* total, const std::int64_t* digits, int count) {
  std::int64_t carry = 0;
  for (int k = 0; k < count; ++k) {
    const std::int64_t value = digits[k] + carry;
    const std::int64_t unit = std::int64_t{1} << Moments::digit_bits;
    carry = k + 1 < count ? value / unit : 0;
    if (value != carry * unit) Kokkos::atomic_add(&total[k], value - carry * unit);
  }
}

/// The finaliser of SplitMix64, chained over a sample's words.
KOKKOS_INLINE_FUNCTION std::uint64_t mixed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) + 0x9E3779B97F4A7C15;
  hash = (hash ^ (hash >> 30U)) * 0xBF58476D1CE4E5B9;
  hash = (hash ^ (hash >> 27U)) * 0x94D049BB133111EB;
  return hash ^ (hash >> 31U);
}

/// Every NaN counts as the same one: files do not keep their payloads.
KOKKOS_INLINE_FUNCTION std::uint64_t word_of(double value) {
  return Kokkos::isnan(value) ? UINT64_MAX : Kokkos::bit_cast<std::uint64_t>(value);
}

template <class Real>
struct Summarize {
  Timeline timeline;
  Batch batch;
  const std::int32_t* rejected;  ///< null if there is no such plane
  const std::uint8_t* stop;      ///< likewise
  Plane<Counted<Real>> states;
  Plane<std::int64_t> stop_counts;
  Plane<Moments> moments;
  Plane<Totals> totals;
  int hashed;  ///< the states and the saved states: asking for sensitivities does not change the checksum

  KOKKOS_FUNCTION void operator()(int item) const {
    const int begin = item * samples_per_item;
    const int end = Kokkos::min(begin + samples_per_item, static_cast<int>(batch.size));
    add_totals(begin, end);
    for (int k = 0; k < stop_counts.extent_int(0); ++k) {
      std::int64_t count = 0;
      for (int i = begin; i < end; ++i) count += stop[i] == k + 1 ? 1 : 0;
      Kokkos::atomic_add(&stop_counts[k], count);
    }
    for (int k = 0; k < states.extent_int(0); ++k) add_moments(states[k], begin, end, moments[k]);
  }

  KOKKOS_FUNCTION void add_totals(int begin, int end) const {
    Totals own;
    for (int i = begin; i < end; ++i) {
      const auto status = static_cast<std::uint64_t>(timeline.status[i]);
      std::uint64_t hash = mixed(0, batch.index_at(i));
      for (int k = 0; k < hashed; ++k) hash = mixed(hash, word_of(states[k].values[i]));
      hash = mixed(hash, word_of(timeline.time(i)));
      if (rejected != nullptr) {
        hash = mixed(hash, rejected[i]);
        own.rejected_steps += rejected[i];
      }
      if (stop != nullptr) hash = mixed(hash, stop[i]);
      own.checksum += mixed(hash, status << 56U | static_cast<std::uint64_t>(timeline.taken[i]));
      own.sample_steps += timeline.taken[i];
      ++own.status_counts[status];
    }
    Totals& total = totals[0];
    for (std::size_t k = 0; k < status_count; ++k)
      Kokkos::atomic_add(&total.status_counts[k], own.status_counts[k]);
    Kokkos::atomic_add(&total.sample_steps, own.sample_steps);
    Kokkos::atomic_add(&total.rejected_steps, own.rejected_steps);
    Kokkos::atomic_add(&total.checksum, own.checksum);
  }

  KOKKOS_FUNCTION static void add_moments(const Counted<Real>& state, int begin, int end, Moments& total) {
    Moments own;
    for (int i = begin; i < end; ++i) {
      if (state.counts(i)) add_value(own, state.values[i]);
    }
    commit_digits(total.sum, own.sum, Moments::sum_digits);
    commit_digits(total.squares, own.squares, Moments::square_digits);
    Kokkos::atomic_add(&total.count, own.count);
    Kokkos::atomic_min(&total.least, own.least);
    Kokkos::atomic_max(&total.greatest, own.greatest);
  }
};

}  // namespace

template <class Real>
Summary summarize(const Space& space, const Ensemble<Real>& ensemble, const Solver& method) {
  const Kokkos::Profiling::ScopedRegion region("covey::summary");
  ensemble.validate();
  std::vector<Counted<Real>> planes;
  const std::size_t hashed = ensemble.states.size() + ensemble.saved.size();
  planes.reserve(hashed + ensemble.sensitivities.size());
  for (const auto& state : ensemble.states) planes.push_back({state.data(), ensemble.status.data()});
  for (const auto& saved : ensemble.saved) planes.push_back({saved.data(), nullptr});
  for (const auto& slope : ensemble.sensitivities) planes.push_back({slope.data(), ensemble.status.data()});
  Summary summary;
  summary.states.resize(planes.size());
  summary.stop_counts.resize(ensemble.layout.stops.size());
  std::vector<Totals> totals(1);

  const Summarize<Real> kernel{ensemble.timeline(method),
                               ensemble.batch,
                               ensemble.rejected.data(),
                               ensemble.stop.data(),
                               uploaded(space, "covey::summary::planes", planes),
                               uploaded(space, "covey::summary::stop_counts", summary.stop_counts),
                               uploaded(space, "covey::summary::moments", summary.states),
                               uploaded(space, "covey::summary::totals", totals),
                               static_cast<int>(hashed)};
  const int items = divide_up(static_cast<int>(ensemble.batch.size), samples_per_item);
  Kokkos::parallel_for("covey::summary::accumulate", Kokkos::RangePolicy<Space, int>(space, 0, items),
                       kernel);
  download(space, kernel.moments, summary.states);
  download(space, kernel.stop_counts, summary.stop_counts);
  download(space, kernel.totals, totals);

  std::copy_n(totals[0].status_counts, status_count, summary.status_counts.begin());
  summary.sample_steps = totals[0].sample_steps;
  summary.checksum = totals[0].checksum;
  summary.rejected_steps = totals[0].rejected_steps;
  for (const Counted<Real>& plane : planes) {
    summary.histograms.push_back(count_buckets(space, plane, static_cast<int>(ensemble.batch.size)));
  }
  return summary;
}

template Summary summarize(const Space&, const Ensemble<double>&, const Solver&);
template Summary summarize(const Space&, const Ensemble<float>&, const Solver&);

}  // namespace covey
