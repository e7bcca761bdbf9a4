#include "covey/ensemble/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "covey/base/error.hpp"

namespace covey {
namespace {

/// Judges one distribution. Only steps and times are restricted: a NaN state is a bad sample, not bad input.
struct Judge {
  bool is_count;
  bool is_time;

  std::string lowest(double value) const {
    if ((is_count || is_time) && !std::isfinite(value))
      return fmt::format("{} is not a finite number", value);
    return is_count && value < 0 ? fmt::format("a step count is 0 or more, not {}", value) : "";
  }

  std::string ends(double a, double b) const {
    if (!std::isfinite(b - a)) return fmt::format("the range from {} to {} is not finite", a, b);
    return lowest(std::min(a, b));
  }

  std::string interval(double low, double high) const {
    if (low > high) return fmt::format("the lower bound {} is above the upper bound {}", low, high);
    return ends(low, high);
  }

  std::string points(double first, double last, std::int64_t count) const {
    if (count < 1) return fmt::format("the number of points is 1 or more, not {}", count);
    return ends(first, last);
  }

  std::string operator()(const Constant& d) const { return lowest(d.value); }
  std::string operator()(const Uniform& d) const { return interval(d.low, d.high); }
  std::string operator()(const Linspace& d) const { return points(d.first, d.last, d.count); }
  std::string operator()(const Grid& d) const { return points(d.first, d.last, d.count); }
  std::string operator()(const Column& d) const { return d.numbers ? "" : "the column has no numbers"; }

  std::string operator()(const LogUniform& d) const {
    if (d.low <= 0) return fmt::format("loguniform needs bounds above 0, not {}", d.low);
    return interval(d.low, d.high);
  }

  std::string operator()(const Normal& d) const {
    if (!std::isfinite(d.mean)) return fmt::format("the mean {} is not finite", d.mean);
    if (!std::isfinite(d.sd) || d.sd < 0)
      return fmt::format("the deviation is finite and 0 or more, not {}", d.sd);
    return lowest(d.mean);
  }
};

struct Reach {
  static Uniform between(double a, double b) { return {std::min(a, b), std::max(a, b)}; }

  Uniform operator()(const Constant& d) const { return {d.value, d.value}; }
  Uniform operator()(const Uniform& d) const { return d; }
  Uniform operator()(const LogUniform& d) const { return {d.low, d.high}; }
  Uniform operator()(const Linspace& d) const { return between(d.first, d.last); }
  Uniform operator()(const Grid& d) const { return between(d.first, d.last); }

  // A draw from 53 random bits stays within 8.6 deviations.
  Uniform operator()(const Normal& d) const { return {d.mean - 9 * d.sd, d.mean + 9 * d.sd}; }

  Uniform operator()(const Column& d) const {
    if (d.numbers->empty()) return {0, 0};
    const auto [least, greatest] = std::ranges::minmax(*d.numbers);
    return {least, greatest};
  }
};

}  // namespace

Uniform bounds_of(const Distribution& distribution) { return std::visit(Reach{}, distribution); }

std::string objection_to(const std::string& name, const Distribution& distribution) {
  return std::visit(Judge{name == "steps", name == "t0" || name == "t_end"}, distribution);
}

Layout with_times(Layout layout, const Values& values) {
  layout.has_t0 = values.contains("t0");
  layout.has_t_end = values.contains("t_end");
  return layout;
}

void validate(const Values& values, const Layout& layout, const Batch& batch) {
  if (values.contains("steps") && values.contains("t_end")) throw InputError("give steps or t_end, not both");
  const Names names = layout.value_names();
  for (const auto& [name, distribution] : values) {
    if (!contains(names, name)) throw InputError(unknown_name("value", name, names));
    if (const std::string objection = objection_to(name, distribution); !objection.empty()) {
      throw InputError(fmt::format("{}: {}", name, objection));
    }
    const auto* column = std::get_if<Column>(&distribution);
    if (column != nullptr &&
        (!column->samples().contains(batch) || column->samples().size != std::ssize(*column->numbers))) {
      throw InputError(fmt::format("{}: the column has {} numbers, which are not those of samples {} to {}",
                                   name, column->numbers->size(), batch.first, batch.end() - 1));
    }
  }
  for (const std::string& name : names) {
    if (!values.contains(name)) throw InputError(fmt::format("no value is given for {}", in_quotes(name)));
  }
}

}  // namespace covey
