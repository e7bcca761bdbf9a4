#pragma once

// What the suites share. docs/benchmark/costs.md explains the rows and their names.

#include <benchmark/benchmark.h>

#include <cmath>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "covey/detail/base/transfer.hpp"

namespace covey::costs {

using Floats = std::vector<float>;

/// The numbers have either sign, and keep away from zero, so that they can divide.
inline Floats random_floats(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  Floats values(count);
  for (float& value : values)
    value = std::uniform_real_distribution<float>(0.5, 2)(random) * (random() % 2 == 0 ? 1.0F : -1.0F);
  return values;
}

inline Plane<float> on_device(const Floats& values) {
  return uploaded(Space(), "covey::bench::values", values);
}

/// Whether each entry is `expected(i)`, to float32's accuracy in a sum of size `scale`.
template <class Real, class Expected>
bool matches(const Plane<Real>& plane, Expected expected, double scale = 1) {
  std::vector<Real> found;
  download(Space(), plane, found);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double wanted = expected(i);
    if (!(std::abs(found[i] - wanted) <= 1e-6 * (scale + std::abs(wanted)))) return false;
  }
  return !found.empty();
}

/// Calls `work` once, and times it only if `is_right` then holds. One call of it stands for `calls`.
template <class Work, class IsRight>
void check_and_time(benchmark::State& state, Work work, IsRight is_right, int calls = 1) {
  work();
  if (!is_right()) return state.SkipWithError("the result is wrong");
  while (state.KeepRunningBatch(calls)) {
    work();
    benchmark::ClobberMemory();
  }
}

/// As SUITE/OPERATION/SIZE/THREADS/LIBRARY/KEYWORDS.
void add_row(const std::string& operation, std::int64_t size, const std::string& contender,
             const std::function<void(benchmark::State&)>& row);

void add_elementwise_rows();
void add_product_rows();
void add_ladder_rows();

}  // namespace covey::costs
