#include "covey/detail/sampling/design.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <boost/random/sobol.hpp>

#include "covey/detail/base/limits.hpp"

namespace covey {

std::string objection_to(Design design, const Values& values) {
  const auto count = std::ranges::count_if(values, [](const auto& value) { return is_random(value.second); });
  if (design != Design::sobol || std::cmp_less_equal(count, limits::sobol_dimensions)) return "";
  return fmt::format("{} random values are beyond the limit of {} for sobol; lhs and random have none",
                     count_text(count), count_text(limits::sobol_dimensions));
}

std::array<std::uint64_t, 64> sobol_directions(std::size_t dimension) {
  using Table = boost::random::default_sobol_table;
  static_assert(Table::max_dimension >= limits::sobol_dimensions);
  std::array<std::uint64_t, 64> directions{};
  const unsigned polynomial = dimension > 0 ? Table::polynomial(dimension - 1) : 0;
  const std::size_t degree = dimension > 0 ? std::bit_width(polynomial) - 1 : directions.size();
  for (std::size_t k = 0; k < degree; ++k)
    directions[k] = std::uint64_t{dimension > 0 ? Table::minit(dimension - 1, k) : 1U} << (63 - k);
  for (std::size_t k = degree; k < directions.size(); ++k) {
    directions[k] = directions[k - degree] >> degree;
    for (std::size_t back = 1; back <= degree; ++back) {
      if ((polynomial >> (degree - back) & 1U) != 0) directions[k] ^= directions[k - back];
    }
  }
  return directions;
}

}  // namespace covey
