#include "pages/axis.hpp"

#include <fmt/format.h>

namespace covey::app {
namespace {

constexpr int most_gaps = 4;

/// Large and small numbers are written as in 2.5e9.
std::string tick_label(double value) {
  if (value == 0 || (value >= 1e-3 && value < 1e5)) return fmt::format("{:.5g}", value);
  const double exponent = std::floor(std::log10(value));
  return fmt::format("{:.3g}e{}", value / std::pow(10.0, exponent), exponent);
}

}  // namespace

double Axis::linear_spacing() const {
  const double least = *values_.rbegin() / (most_gaps + 1);
  const double decade = std::pow(10.0, std::floor(std::log10(least)));
  for (const double multiple : {1.0, 2.0, 2.5, 5.0}) {
    if (multiple * decade >= least) return multiple * decade;
  }
  return 10 * decade;
}

double Axis::lowest() const {
  if (scale_ == Scale::linear) return 0;
  return scale_ == Scale::points ? *values_.begin()
                                 : std::pow(10.0, std::floor(std::log10(*values_.begin())));
}

double Axis::highest() const {
  const double most = *values_.rbegin();
  if (scale_ == Scale::linear) return linear_spacing() * std::ceil(most / linear_spacing());
  return scale_ == Scale::points ? most : std::pow(10.0, std::floor(std::log10(most)) + 1);
}

double Axis::at(double value) const {
  const double share = scale_ == Scale::linear ? value / highest()
                                               : (std::log(value) - std::log(lowest())) /
                                                     (std::log(highest()) - std::log(lowest()));
  return std::lerp(start_, end_, std::isfinite(share) ? share : 0.5);
}

std::vector<Axis::Tick> Axis::decade_ticks() const {
  const int first = static_cast<int>(std::floor(std::log10(*values_.begin())));
  const int last = static_cast<int>(std::floor(std::log10(*values_.rbegin()))) + 1;
  const int stride = (last - first + most_gaps - 1) / most_gaps;
  std::vector<Tick> ticks;
  for (int decade = first; decade <= last; ++decade) {
    const double value = std::pow(10.0, decade);
    ticks.push_back({at(value), (decade - first) % stride == 0 ? tick_label(value) : ""});
    if (stride > 1 || decade == last) continue;
    for (const int multiple : {2, 5}) ticks.push_back({at(multiple * value), ""});
  }
  return ticks;
}

std::vector<Axis::Tick> Axis::point_ticks() const {
  constexpr double label_width = 11;
  std::vector<Tick> ticks;
  double free_from = start_ - 1;
  for (const double value : values_) {
    const bool has_room = at(value) >= free_from;
    ticks.push_back({at(value), has_room ? tick_label(value) : ""});
    if (has_room) free_from = at(value) + label_width;
  }
  return ticks;
}

std::vector<Axis::Tick> Axis::ticks() const {
  if (scale_ == Scale::decades) return decade_ticks();
  if (scale_ == Scale::points) return point_ticks();
  std::vector<Tick> ticks;
  const double spacing = linear_spacing();
  for (int k = 0; k <= std::lround(highest() / spacing); ++k)
    ticks.push_back({at(k * spacing), tick_label(k * spacing)});
  return ticks;
}

}  // namespace covey::app
