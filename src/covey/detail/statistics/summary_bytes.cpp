// Checkpoints store these bytes; docs/reference/formats.md lists them.

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/statistics/summary.hpp"

namespace covey {
namespace {

/// The counts of later statuses come after all that format 2 has.
constexpr std::size_t statuses_of_format2 = 6;
/// And those after these come after all that format 7 has.
constexpr std::size_t statuses_of_format7 = 8;

struct Packer {
  std::string message;

  static bool has_more() { return true; }
  template <class T>
  void operator()(const T& value) {
    message += bytes::of(&value);
  }
  template <class T>
  void count(const std::vector<T>& list) {
    (*this)(static_cast<std::uint64_t>(list.size()));
  }
  template <class T>
  void operator()(const std::vector<T>& list) {
    count(list);
    message += bytes::of(list.data(), list.size());
  }
  void operator()(const Histogram& histogram) {
    std::vector<EvenCounts::Cell> buckets;
    buckets.reserve(histogram.counts.size());
    for (const auto& [key, held] : histogram.counts) buckets.push_back({key, held});
    (*this)(buckets);
  }
  void operator()(const KeptValues& kept) {
    (*this)(static_cast<std::uint64_t>(kept.columns));
    count(kept.parts);
    for (const auto& [rows, values] : kept.parts) {
      (*this)(static_cast<std::uint64_t>(rows));
      message += bytes::of(values.get(), rows * kept.columns);
    }
  }
};

struct Unpacker {
  std::string_view message;

  bool has_more() const { return !message.empty(); }
  template <class T>
  void operator()(T& value) {
    bytes::take(message, &value, 1);
  }
  template <class T>
  void count(std::vector<T>& list) {
    list.resize(bytes::take<std::uint64_t>(message));
  }
  template <class T>
  void operator()(std::vector<T>& list) {
    count(list);
    bytes::take(message, list.data(), list.size());
  }
  void operator()(Histogram& histogram) {
    std::vector<EvenCounts::Cell> buckets;
    (*this)(buckets);
    for (const auto& [key, held] : buckets) histogram.counts[static_cast<int>(key)] = held;
  }
  void operator()(KeptValues& kept) {
    kept.columns = bytes::take<std::uint64_t>(message);
    for (auto parts = bytes::take<std::uint64_t>(message); parts > 0; --parts) {
      const std::span<double> values = kept.add_part(bytes::take<std::uint64_t>(message));
      bytes::take(message, values.data(), values.size());
    }
  }
};

template <class AnySummary, class Transfer>
void transfer_members(AnySummary& summary, Transfer& transfer) {
  for (std::size_t k = 0; k < statuses_of_format2; ++k) transfer(summary.status_counts[k]);
  transfer(summary.sample_steps);
  transfer(summary.checksum);
  transfer(summary.rejected_steps);
  transfer(summary.stop_counts);
  transfer(summary.states);
  transfer.count(summary.histograms);
  for (auto& histogram : summary.histograms) transfer(histogram);
  transfer.count(summary.even_counts);
  for (auto& even : summary.even_counts) {
    transfer(even.capacity);
    transfer(even.exponent);
    transfer(even.cells);
  }
  auto& subsample = summary.subsample;
  transfer(subsample.capacity);
  transfer(subsample.level);
  transfer(subsample.seen);
  transfer(subsample.row_levels);
  transfer.count(subsample.columns);
  for (auto& column : subsample.columns) transfer(column);
  for (std::size_t k = statuses_of_format2; k < statuses_of_format7 && transfer.has_more(); ++k)
    transfer(summary.status_counts[k]);
  if (transfer.has_more()) transfer(summary.kept);
  for (std::size_t k = statuses_of_format7; k < status_count && transfer.has_more(); ++k)
    transfer(summary.status_counts[k]);
}

}  // namespace

std::string Summary::packed() const {
  Packer packer;
  transfer_members(*this, packer);
  return std::move(packer.message);
}

Summary Summary::unpack(std::string_view bytes) {
  Summary summary;
  Unpacker unpacker{bytes};
  transfer_members(summary, unpacker);
  return summary;
}

}  // namespace covey
