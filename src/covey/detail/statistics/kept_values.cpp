#include "covey/detail/statistics/kept_values.hpp"

#include <algorithm>
#include <cmath>

namespace covey {

std::span<double> KeptValues::add_part(std::size_t rows) {
  const std::size_t size = rows * columns;
  return {parts.emplace_back(Part{rows, std::shared_ptr<double[]>(new double[size])}).values.get(), size};
}

KeptValues& KeptValues::operator+=(const KeptValues& other) {
  columns = std::max(columns, other.columns);
  parts.insert(parts.end(), other.parts.begin(), other.parts.end());
  return *this;
}

std::vector<double> KeptValues::column(std::size_t position) const {
  std::vector<double> all;
  for (const auto& [rows, values] : parts)
    all.insert(all.end(), values.get() + position * rows, values.get() + (position + 1) * rows);
  std::erase_if(all, [](double value) { return std::isnan(value); });
  return all;
}

}  // namespace covey
