#include "covey/detail/statistics/summarize.hpp"

#include <Kokkos_Profiling_ScopedRegion.hpp>
#include <bit>

#include "covey/detail/base/mixing.hpp"
#include "covey/detail/base/transfer.hpp"
#include "covey/detail/statistics/count_buckets.hpp"
#include "covey/detail/statistics/exact_sums.hpp"

namespace covey {
namespace {

constexpr int samples_per_item = on_cpu ? 8192 : 256;

struct Totals {
  std::int64_t status_counts[status_count] = {};
  std::int64_t sample_steps = 0;
  std::int64_t rejected_steps = 0;
  std::uint64_t checksum = 0;
};

/// Every NaN counts as the same one: files do not keep their payloads.
KOKKOS_INLINE_FUNCTION std::uint64_t word_of(double value) {
  return Kokkos::isnan(value) ? UINT64_MAX : Kokkos::bit_cast<std::uint64_t>(value);
}

/// The form in which Moments holds an extreme.
KOKKOS_INLINE_FUNCTION std::int64_t ordered_key(std::uint64_t bits) {
  return static_cast<std::int64_t>(bits ^ (0 - (bits >> 63U)) >> 1U);
}

/// The first of two passes, over a tile at a time: all that needs no knowledge of the values' range.
template <class Real>
struct Summarize {
  Timeline timeline;
  const double* times;
  Batch batch;
  const std::int32_t* rejected;  ///< null if there is no such plane
  const std::uint8_t* stop;      ///< likewise
  Plane<Counted<Real>> columns;
  Plane<std::int64_t> stop_counts;
  Plane<Moments> moments;
  Plane<std::int64_t> smallest;  ///< of each column: the bits of its least magnitude above zero, less one
  Plane<Totals> totals;
  int hashed;  ///< the first so many columns enter the checksum

  KOKKOS_FUNCTION void operator()(int item) const {
    const int begin = item * samples_per_item;
    const int end = Kokkos::min(begin + samples_per_item, static_cast<int>(batch.size));
    add_totals(begin, end);
    for (int k = 0; k < stop_counts.extent_int(0); ++k) {
      std::int64_t count = 0;
      for (int i = begin; i < end; ++i) count += stop[i] == k + 1 ? 1 : 0;
      Kokkos::atomic_add(&stop_counts[k], count);
    }
    for (int k = 0; k < moments.extent_int(0); ++k) add_moments(k, begin, end);
  }

  // A hash is one long chain, so a CPU takes each link for a row of samples.
  KOKKOS_FUNCTION void add_totals(int begin, int end) const {
    constexpr int row = on_cpu ? 256 : 1;
    Totals own;
    std::uint64_t hashes[row];
    for (int first = begin; first < end; first += row) {
      const int size = Kokkos::min(end - first, int{row});
      const auto mix_in = [&](auto word_at) {
        for (int j = 0; j < size; ++j) hashes[j] = mixed(hashes[j], word_at(first + j));
      };
      std::int64_t indices[row];
      batch.list_indices(first, size, indices);
      for (int j = 0; j < size; ++j) hashes[j] = mixed(0, indices[j]);
      for (int k = 0; k < hashed; ++k)
        mix_in([values = columns[k].values](int i) { return word_of(values[i]); });
      const Timeline clock = timeline;
      if (times != nullptr) {
        mix_in([&](int i) { return word_of(times[i]); });
      } else if (clock.t0 == nullptr && clock.t_end == nullptr && clock.elapsed == nullptr) {
        mix_in([&](int i) { return Kokkos::bit_cast<std::uint64_t>(clock.taken[i] * clock.dt); });
      } else {
        mix_in([&](int i) { return word_of(clock.time(i)); });
      }
      if (rejected != nullptr) mix_in([&](int i) { return rejected[i]; });
      if (stop != nullptr) mix_in([&](int i) { return stop[i]; });
      mix_in([&](int i) {
        return static_cast<std::uint64_t>(clock.status[i]) << 56U |
               static_cast<std::uint64_t>(clock.taken[i]);
      });
      for (int j = 0; j < size; ++j) own.checksum += hashes[j];
      add_counts(first, first + size, own);
    }
    Totals& total = totals[0];
    for (std::size_t k = 0; k < status_count; ++k)
      Kokkos::atomic_add(&total.status_counts[k], own.status_counts[k]);
    Kokkos::atomic_add(&total.sample_steps, own.sample_steps);
    Kokkos::atomic_add(&total.rejected_steps, own.rejected_steps);
    Kokkos::atomic_add(&total.checksum, own.checksum);
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_counts(int begin, int end, Totals& own) const {
    // Nine bits for each status but the first and the last hold a row's counts in one register.
    constexpr unsigned last = status_count - 1;
    std::uint64_t packed_counts = 0;
    std::int64_t of_last = 0;
    std::int64_t steps = 0;
    for (int i = begin; i < end; ++i) {
      const auto status = static_cast<unsigned>(timeline.status[i]);
      packed_counts += (1ULL << 9 * (status % last)) >> 9U;
      of_last += status / last;
      steps += timeline.taken[i];
    }
    static_assert(9 * (last - 1) < 64);
    own.status_counts[0] += end - begin - of_last;
    own.status_counts[last] += of_last;
    for (std::size_t k = 1; k < last; ++k) {
      const auto count = static_cast<std::int64_t>(packed_counts >> 9 * (k - 1) & 511U);
      own.status_counts[k] += count;
      own.status_counts[0] -= count;
    }
    own.sample_steps += steps;
    for (int i = begin; i < end && rejected != nullptr; ++i) own.rejected_steps += rejected[i];
  }

  KOKKOS_FUNCTION void add_moments(int k, int begin, int end) const {
    const Counted<Real> column = columns[k];
    ExactSums sums;
    std::int64_t count = 0;
    std::int64_t least = INT64_MAX;
    std::int64_t greatest = INT64_MIN;
    std::int64_t least_magnitude = INT64_MAX;
    for (int first = begin; first < end; first += counted_row) {
      std::uint64_t bits[counted_row];
      const int size = column.collect(first, Kokkos::min(first + counted_row, end), bits);
      count += size;
      for (int j = 0; j < size; ++j) {
        const std::int64_t ordered = ordered_key(bits[j]);
        const auto magnitude = static_cast<std::int64_t>((bits[j] - 1) << 1U >> 1U);
        least = ordered < least ? ordered : least;
        greatest = ordered > greatest ? ordered : greatest;
        least_magnitude = magnitude < least_magnitude ? magnitude : least_magnitude;
      }
      for (int j = 0; j < size; ++j) sums.add(bits[j]);
      if ((first + counted_row) % ExactSums::values_between_settlings == 0) sums.settle();
    }
    Moments& total = moments[k];
    sums.commit(total);
    Kokkos::atomic_add(&total.count, count);
    Kokkos::atomic_min(&total.least, least);
    Kokkos::atomic_max(&total.greatest, greatest);
    Kokkos::atomic_min(&smallest[k], least_magnitude);
  }
};

/// Lists the positions of the samples that are at or above a level of the subsample, in any order.
struct PickRows {
  Batch batch;
  int least_level;
  Plane<int> count;
  Plane<int> positions;
  Plane<std::uint8_t> levels;

  KOKKOS_FUNCTION void operator()(int item) const {
    constexpr int row = 256;
    const int end = Kokkos::min((item + 1) * samples_per_item, static_cast<int>(batch.size));
    for (int first = item * samples_per_item; first < end; first += row) {
      const int length = Kokkos::min(end - first, int{row});
      std::int64_t indices[row];
      batch.list_indices(first, length, indices);
      const std::uint64_t largest_hash = UINT64_MAX >> least_level;
      int picked[row];
      int size = 0;
      for (int j = 0; j < length; ++j) {
        picked[size] = first + j;
        size += mixed(0, indices[j]) <= largest_hash ? 1 : 0;
      }
      if (size == 0) continue;
      const int start = Kokkos::atomic_fetch_add(&count[0], size);
      for (int j = 0; j < size && start + j < positions.extent_int(0); ++j) {
        positions[start + j] = picked[j];
        levels[start + j] = static_cast<std::uint8_t>(level_at(picked[j]));
      }
    }
  }

  KOKKOS_FUNCTION int level_at(int i) const {
    return Kokkos::Experimental::countl_zero_builtin(mixed(0, batch.index_at(i)));
  }
};

template <class Real>
struct GatherRows {
  Counted<Real> column;
  const int* positions;
  double* rows;

  KOKKOS_FUNCTION void operator()(int row) const {
    const int i = positions[row];
    rows[row] = column.counts(i) ? double{column.values[i]} : Kokkos::bit_cast<double>(UINT64_MAX);
  }
};

template <class Real>
Subsample take_subsample(const Space& space, const Batch& batch, const std::vector<Counted<Real>>& columns,
                         const SummaryOptions& options) {
  using Items = Kokkos::RangePolicy<Space, int>;
  Subsample subsample;
  subsample.capacity = options.subsample_capacity(columns.size());
  subsample.level = Subsample::first_level(std::max(options.samples, batch.size), subsample.capacity);
  subsample.seen = batch.size;
  const auto most_rows =
      static_cast<std::size_t>(std::min(batch.size, 2 * (batch.size >> subsample.level) + 256));
  const PickRows pick{batch, subsample.level,
                      uploaded(space, "covey::summary::row_count", std::vector<int>(1)),
                      allocate_plane<int>(space, "covey::summary::positions", most_rows),
                      allocate_plane<std::uint8_t>(space, "covey::summary::levels", most_rows)};
  Kokkos::parallel_for("covey::summary::pick_rows",
                       Items(space, 0, divide_up(static_cast<int>(batch.size), samples_per_item)), pick);
  std::vector<int> count;
  download(space, pick.count, count);
  download(space, pick.levels, subsample.row_levels);
  if (std::cmp_greater(count[0], most_rows))
    throw std::logic_error("the subsample has more rows than chance allows");
  subsample.row_levels.resize(count[0]);
  const Plane<double> rows = allocate_plane<double>(space, "covey::summary::rows", count[0]);
  for (const Counted<Real>& column : columns) {
    Kokkos::parallel_for("covey::summary::gather_rows", Items(space, 0, count[0]),
                         GatherRows<Real>{column, pick.positions.data(), rows.data()});
    download(space, rows, subsample.columns.emplace_back());
  }
  subsample.thin();
  return subsample;
}

/// Copies a run of one column's values in each work item.
template <class Real>
struct CopyCounted {
  const Counted<Real>* columns;
  std::int64_t rows;
  double* values;

  static constexpr int run = on_cpu ? 4096 : 1;
  KOKKOS_FUNCTION std::int64_t runs_in_column() const { return divide_up(rows, std::int64_t{run}); }

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t position = item / runs_in_column();
    const Counted<Real> column = columns[position];
    const auto first = static_cast<int>(item % runs_in_column() * run);
    const int end = Kokkos::min(first + run, static_cast<int>(rows));
    double* out = values + position * rows;
    for (int i = first; i < end; ++i) out[i] = column.counts(i) ? double{column.values[i]} : double{NAN};
  }
};

template <class Real>
KeptValues keep_values(const Space& space, const Plane<Counted<Real>>& columns, std::int64_t rows) {
  KeptValues kept{columns.size(), {}};
  const std::span<double> host = kept.add_part(rows);
  const Plane<double> values = on_cpu ? Plane<double>(host.data(), host.size())
                                      : allocate_plane<double>(space, "covey::summary::values", host.size());
  const CopyCounted<Real> copy{columns.data(), rows, values.data()};
  Kokkos::parallel_for(
      "covey::summary::keep_values",
      Kokkos::RangePolicy<Space, std::int64_t>(space, 0, copy.runs_in_column() * std::ssize(columns)), copy);
  if constexpr (!on_cpu)
    Kokkos::deep_copy(space, Kokkos::View<double*, Kokkos::HostSpace>(host.data(), host.size()), values);
  wait_for(space, "covey::summary::keep_values");
  return kept;
}

}  // namespace

Moments Moments::of(std::span<const double> values) {
  Moments moments{.count = std::ssize(values)};
  ExactSums sums;
  for (std::size_t first = 0; first < values.size(); first += ExactSums::values_between_settlings) {
    if (first > 0) sums.settle();
    const auto run = values.subspan(
        first, std::min<std::size_t>(ExactSums::values_between_settlings, values.size() - first));
    for (const double value : run) {
      const std::int64_t ordered = ordered_key(std::bit_cast<std::uint64_t>(value));
      moments.least = std::min(moments.least, ordered);
      moments.greatest = std::max(moments.greatest, ordered);
    }
    for (const double value : run) sums.add(std::bit_cast<std::uint64_t>(value));
  }
  sums.commit(moments);
  return moments;
}

template <class Real>
Summary summarize(const Space& space, const ResultPlanes<Real>& results, const SummaryOptions& options) {
  const Kokkos::Profiling::ScopedRegion region("covey::summary");
  std::vector<Counted<Real>> columns;
  int hashed = 0;
  for (const auto& [role, values] : results.columns) {
    columns.push_back({values, role == Role::saved ? nullptr : results.timeline.status});
    if ((kind_of(role).uses & column_use::hashed) != 0) ++hashed;
  }
  Summary summary;
  const bool keeps_values = options.keeps_values(columns.size());
  summary.states.resize(keeps_values ? 0 : columns.size());
  summary.stop_counts.resize(results.stops);
  std::vector<Totals> totals(1);
  std::vector<std::int64_t> smallest(summary.states.size(), INT64_MAX);

  const Summarize<Real> kernel{results.timeline,
                               results.times,
                               results.batch,
                               results.rejected,
                               results.stop,
                               uploaded(space, "covey::summary::planes", columns),
                               uploaded(space, "covey::summary::stop_counts", summary.stop_counts),
                               uploaded(space, "covey::summary::moments", summary.states),
                               uploaded(space, "covey::summary::smallest", smallest),
                               uploaded(space, "covey::summary::totals", totals),
                               hashed};
  const auto size = static_cast<int>(results.batch.size);
  Kokkos::parallel_for("covey::summary::accumulate",
                       Kokkos::RangePolicy<Space, int>(space, 0, divide_up(size, samples_per_item)), kernel);
  download(space, kernel.moments, summary.states);
  download(space, kernel.stop_counts, summary.stop_counts);
  download(space, kernel.smallest, smallest);
  download(space, kernel.totals, totals);

  std::copy_n(totals[0].status_counts, status_count, summary.status_counts.begin());
  summary.sample_steps = totals[0].sample_steps;
  summary.checksum = totals[0].checksum;
  summary.rejected_steps = totals[0].rejected_steps;
  if (keeps_values) {
    summary.kept = keep_values(space, kernel.columns, results.batch.size);
    return summary;
  }
  summary.histograms.resize(columns.size());
  summary.even_counts.resize(columns.size());
  for (std::size_t k = 0; k < columns.size(); ++k) {
    const Moments& moments = summary.states[k];
    if (moments.count == 0) continue;
    const ValueRange range{Moments::from_ordered(moments.least), Moments::from_ordered(moments.greatest),
                           smallest[k] == INT64_MAX ? 0 : static_cast<std::uint64_t>(smallest[k] + 1)};
    std::tie(summary.histograms[k], summary.even_counts[k]) =
        count_buckets(space, columns[k], size, range, EvenCounts::capacity_for(options.bins));
  }
  summary.subsample = take_subsample(space, results.batch, columns, options);
  return summary;
}

template <class Real>
Summary summarize(const Space& space, const Ensemble<Real>& ensemble, const Solver& method,
                  const SummaryOptions& options) {
  ensemble.validate();
  ResultPlanes<Real> results{
      ensemble.batch,           ensemble.timeline(method), nullptr,
      ensemble.rejected.data(), ensemble.stop.data(),      ensemble.layout.stops.size()};
  for_each_column(ensemble.layout, column_use::summarised, [&](const ColumnKind& kind, std::size_t position) {
    visit_column(ensemble, kind.role, position, [&](const auto& plane) {
      results.columns.emplace_back(kind.role, reinterpret_cast<const Real*>(plane.data()));
    });
  });
  return summarize(space, results, options);
}

template Summary summarize(const Space&, const ResultPlanes<double>&, const SummaryOptions&);
template Summary summarize(const Space&, const ResultPlanes<float>&, const SummaryOptions&);
template Summary summarize(const Space&, const Ensemble<double>&, const Solver&, const SummaryOptions&);
template Summary summarize(const Space&, const Ensemble<float>&, const Solver&, const SummaryOptions&);

}  // namespace covey
