#pragma once

#include <map>
#include <span>

#include "covey/detail/sampling/distributions.hpp"

namespace covey {

/// Each state and parameter by name, `steps` or `t_end`, and optionally `t0`.
using Values = std::map<std::string, Distribution, std::less<>>;

/// An interval that holds every value of a distribution.
Uniform bounds_of(const Distribution& distribution);

bool is_random(const Distribution& distribution);

/// The number of its points if it is an axis of the grid, and otherwise 0.
std::int64_t axis_length(const Distribution& distribution);

/// The value at one point of an axis.
double axis_point(const Distribution& axis, std::int64_t point);

/// The product of the lengths of the axes among `names`, times `size`. It saturates, beyond every
/// sample index.
std::int64_t grid_size(const Values& values, std::span<const std::string> names, std::int64_t size = 1);

/// Why the value called `name` cannot follow this distribution; empty if it can.
std::string objection_to(const std::string& name, const Distribution& distribution);

/// A model's layout with the time values that `values` gives.
Layout with_times(Layout layout, const Values& values);

/// Throws InputError unless `values` gives exactly the layout's values, for every sample of the batch.
void validate(const Values& values, const Layout& layout, const Batch& batch);

}  // namespace covey
