#pragma once

// The ways in which a value varies over the samples. A new one is a struct here and an entry of Distribution;
// decks, C, messages and the kernels find it there. It has:
//   key, form       its name in a deck, and what that takes
//   numbers()       its members, in the deck's order
//   objection()     why it cannot be drawn from; empty if it can
//   bounds()        an interval that holds every value
//   draw(variate)   a sample's value, from what variate.hpp offers

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "covey/detail/ensemble/layout.hpp"

namespace covey {

/// These are empty if all is well.
std::string objection_to_ends(double first, double last);
std::string objection_to_interval(double low, double high);
std::string objection_to_points(double first, double last, std::int64_t count);
std::string objection_to_logarithm(std::string_view key, double least);
std::string objection_to_bell(std::string_view centre_name, double centre, double deviation);

struct Uniform {
  static constexpr std::string_view key = "uniform", form = "two numbers: [low, high]";
  static constexpr bool is_random = true;
  static constexpr bool needs_only_fraction = true;  ///< which a CPU can draw faster, a row at a time
  double low, high;

  auto numbers() { return std::tie(low, high); }
  std::string objection() const { return objection_to_interval(low, high); }
  Uniform bounds() const { return *this; }
  template <class Variate>
  constexpr double draw(const Variate& variate) const {
    const double value = low + (high - low) * variate.fraction();
    return high < value ? high : value;
  }

  static constexpr Uniform between(double a, double b) { return a < b ? Uniform{a, b} : Uniform{b, a}; }
  constexpr double clamp(double value) const { return high < value ? high : (value < low ? low : value); }
};

struct Constant {
  Constant(double number = 0) : value(number) {}
  double value;

  std::string objection() const { return ""; }
  Uniform bounds() const { return {value, value}; }
  template <class Variate>
  constexpr double draw(const Variate& /*variate*/) const {
    return value;
  }
};

struct LogUniform {
  static constexpr std::string_view key = "loguniform", form = Uniform::form;
  static constexpr bool is_random = true;
  double low, high;

  auto numbers() { return std::tie(low, high); }
  std::string objection() const {
    return low <= 0 ? objection_to_logarithm(key, low) : objection_to_interval(low, high);
  }
  Uniform bounds() const { return {low, high}; }

  /// A distribution may work out once, on the host, what all its draws share.
  struct Prepared {
    static constexpr bool needs_only_fraction = true;
    Uniform logarithm, range;
    template <class Variate>
    constexpr double draw(const Variate& variate) const {
      return range.clamp(variate.exp(logarithm.draw(variate)));
    }
  };
  Prepared prepared() const { return {{std::log(low), std::log(high)}, bounds()}; }
};

/// A normal score from 53 random bits stays within 8.6 deviations. Correlation can add to that.
inline constexpr double largest_score = 9;

struct Normal {
  static constexpr std::string_view key = "normal", form = "two numbers: [mean, sd]";
  static constexpr bool is_random = true;
  double mean, sd;

  auto numbers() { return std::tie(mean, sd); }
  std::string objection() const { return objection_to_bell("mean", mean, sd); }
  Uniform bounds() const { return {mean - largest_score * sd, mean + largest_score * sd}; }
  template <class Variate>
  constexpr double draw(const Variate& variate) const {
    return mean + variate.score_times(sd);
  }
  double score_of(double value) const { return (value - mean) / sd; }
};

struct LogNormal {
  static constexpr std::string_view key = "lognormal", form = "two numbers: [median, sd of the logarithm]";
  static constexpr bool is_random = true;
  double median, sigma;

  auto numbers() { return std::tie(median, sigma); }
  std::string objection() const {
    return median <= 0 ? "lognormal needs a median above 0, not " + number_text(median)
                       : objection_to_bell("median", median, sigma);
  }
  Uniform bounds() const {
    return {median * std::exp(-largest_score * sigma), median * std::exp(largest_score * sigma)};
  }
  template <class Variate>
  constexpr double draw(const Variate& variate) const {
    return median * variate.exp(variate.score_times(sigma));
  }
  double score_of(double value) const { return value > 0 ? std::log(value / median) / sigma : -HUGE_VAL; }
};

/// Why a bell has nothing to draw between these normal scores.
std::string objection_to_window(const Uniform& range, const Uniform& scores);

/// A distribution that has `score_of`, truncated to a range. Either end may be infinite.
template <class Bell>
struct Within {
  static constexpr bool is_random = true;
  Bell bell;
  Uniform range;

  Uniform scores() const { return {bell.score_of(range.low), bell.score_of(range.high)}; }
  std::string objection() const {
    const std::string of_bell = bell.objection();
    return of_bell.empty() ? objection_to_window(range, scores()) : of_bell;
  }
  Uniform bounds() const {
    const Uniform whole = bell.bounds();
    const double reach = whole.high - whole.low;
    return {range.clamp(std::min(whole.low, range.high - reach)),
            range.clamp(std::max(whole.high, range.low + reach))};
  }
  template <class Variate>
  constexpr double draw(const Variate& variate) const {
    return range.clamp(bell.draw(variate));
  }
};

/// Point `point` of `count` even ones, with both ends exact.
constexpr double even_point(double first, double last, std::int64_t count, std::int64_t point) {
  if (point == 0) return first;
  if (point == count - 1) return last;
  return first + (last - first) / static_cast<double>(count - 1) * static_cast<double>(point);
}

/// Sample i takes point `i mod count`.
struct Linspace {
  static constexpr std::string_view key = "linspace", form = "three numbers: [first, last, count]";
  double first, last;
  std::int64_t count;

  auto numbers() { return std::tie(first, last, count); }
  std::string objection() const { return objection_to_points(first, last, count); }
  Uniform bounds() const { return Uniform::between(first, last); }
  template <class Variate>
  constexpr double draw(const Variate& variate) const {
    return even_point(first, last, count, variate.sample % count);
  }
};

/// An axis of the grid, as is every distribution that has `axis_length`. Axes form a product, in the order of
/// Layout::value_names, with the last one moving fastest.
struct Grid {
  static constexpr std::string_view key = "grid", form = Linspace::form;
  double first, last;
  std::int64_t count;

  auto numbers() { return std::tie(first, last, count); }
  std::string objection() const { return objection_to_points(first, last, count); }
  Uniform bounds() const { return Uniform::between(first, last); }
  std::int64_t axis_length() const { return count; }
  template <class Variate>
  constexpr double draw(const Variate& variate) const {
    return even_point(first, last, count, variate.point_of(count));
  }
};

/// An axis whose points have even ratios.
struct LogGrid {
  static constexpr std::string_view key = "loggrid", form = Linspace::form;
  double first, last;
  std::int64_t count;

  auto numbers() { return std::tie(first, last, count); }
  std::string objection() const {
    const double least = std::min(first, last);
    return least <= 0 ? objection_to_logarithm(key, least) : objection_to_points(first, last, count);
  }
  Uniform bounds() const { return Uniform::between(first, last); }
  std::int64_t axis_length() const { return count; }
  template <class Variate>
  constexpr double draw(const Variate& variate) const {
    const std::int64_t point = variate.point_of(count);
    if (point == 0 || point == count - 1) return point == 0 ? first : last;
    return variate.exp(even_point(variate.log(first), variate.log(last), count, point));
  }
};

/// An axis, by its values.
struct Levels {
  static constexpr std::string_view key = "levels", form = "a list of numbers";
  std::vector<double> values;

  auto numbers() { return std::tie(values); }
  std::string objection() const;
  Uniform bounds() const { return {std::ranges::min(values), std::ranges::max(values)}; }
  std::int64_t axis_length() const { return std::ssize(values); }
};

/// Given numbers, by global sample index, or those of one batch by position.
struct Column {
  std::shared_ptr<const std::vector<double>> numbers;
  std::optional<Batch> batch = std::nullopt;

  Batch samples() const { return batch.value_or(Batch{0, std::ssize(*numbers)}); }
  std::string objection() const { return numbers ? "" : "the column has no numbers"; }
  Uniform bounds() const {
    return numbers->empty() ? Uniform{0, 0} : Uniform{std::ranges::min(*numbers), std::ranges::max(*numbers)};
  }
};

/// A number for each subject of some records. Sample i is of subject `i mod count`.
struct BySubject {
  std::vector<double> numbers;

  static std::string objection() { return ""; }
  Uniform bounds() const { return {std::ranges::min(numbers), std::ranges::max(numbers)}; }
};

using Distribution = std::variant<Constant, Uniform, LogUniform, Normal, Linspace, Grid, Column, LogNormal,
                                  Within<Normal>, Within<LogNormal>, Levels, LogGrid, BySubject>;

}  // namespace covey
