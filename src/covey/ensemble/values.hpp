#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "covey/ensemble/layout.hpp"

namespace covey {

struct Constant {
  Constant(double number = 0) : value(number) {}
  double value;
};

struct Uniform {
  double low, high;
};

struct LogUniform {
  double low, high;
};

struct Normal {
  double mean, sd;
};

/// Sample i takes point `i mod count`.
struct Linspace {
  double first, last;
  std::int64_t count;
};

/// Grids form a product, in the order of Layout::value_names, with the last one moving fastest.
struct Grid {
  double first, last;
  std::int64_t count;
};

/// Given numbers, by global sample index, or those of one batch by position.
struct Column {
  std::shared_ptr<const std::vector<double>> numbers;
  std::optional<Batch> batch = std::nullopt;

  Batch samples() const { return batch.value_or(Batch{0, std::ssize(*numbers)}); }
};

using Distribution = std::variant<Constant, Uniform, LogUniform, Normal, Linspace, Grid, Column>;

/// Each state and parameter by name, `steps` or `t_end`, and optionally `t0`.
using Values = std::map<std::string, Distribution, std::less<>>;

/// An interval that holds every value of a distribution.
Uniform bounds_of(const Distribution& distribution);

/// Why the value called `name` cannot follow this distribution; empty if it can.
std::string objection_to(const std::string& name, const Distribution& distribution);

/// A model's layout with the time values that `values` gives.
Layout with_times(Layout layout, const Values& values);

/// Throws InputError unless `values` gives exactly the layout's values, for every sample of the batch.
void validate(const Values& values, const Layout& layout, const Batch& batch);

}  // namespace covey
