#pragma once

#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace covey::app {

inline bool can_draw(double value) { return value > 0 && std::isfinite(value); }

/// Maps values to percentages of a drawing's width or height. It runs from `start` to `end`, which leave room
/// for the labels.
class Axis {
 public:
  enum class Scale : std::uint8_t {
    decades,  ///< logarithmic, between whole powers of ten
    linear,   ///< from 0
    points    ///< logarithmic, with ticks at the values themselves
  };

  struct Tick {
    double at;
    std::string label;  ///< empty for a minor one
  };

  Axis(double start, double end, Scale scale = Scale::decades) : start_(start), end_(end), scale_(scale) {}

  double start() const { return start_; }
  double end() const { return end_; }

  void include(double value) {
    if (can_draw(value)) values_.insert(value);
  }
  bool is_empty() const { return values_.empty(); }

  /// These need a value to have been included.
  double lowest() const;
  double highest() const;
  double at(double value) const;
  /// Few enough have labels that they do not touch on a phone.
  std::vector<Tick> ticks() const;

 private:
  double linear_spacing() const;
  std::vector<Tick> decade_ticks() const;
  std::vector<Tick> point_ticks() const;

  double start_;
  double end_;
  Scale scale_;
  std::set<double> values_;
};

}  // namespace covey::app
