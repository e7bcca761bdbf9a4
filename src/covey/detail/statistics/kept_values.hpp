#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace covey {

/// Every summarised value of a run with few samples. Sums and counts take some kilobytes a column, so until
/// there are thousands of samples the values themselves are the smaller summary. Copies share their memory.
struct KeptValues {
  /// One batch's values, a column after another. NaN stands where a sample does not enter the statistics.
  struct Part {
    std::size_t rows = 0;
    std::shared_ptr<double[]> values;
  };

  std::size_t columns = 0;
  std::vector<Part> parts;

  /// The new part's values are left unset.
  std::span<double> add_part(std::size_t rows);
  KeptValues& operator+=(const KeptValues& other);

  /// The values of a column that count, in no particular order.
  std::vector<double> column(std::size_t position) const;
};

}  // namespace covey
