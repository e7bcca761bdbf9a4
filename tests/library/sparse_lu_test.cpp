#include <gtest/gtest.h>

#include "covey/detail/base/space.hpp"

#ifdef COVEY_ON_CPU

#include <random>

#include "covey/detail/methods/sparse_factors.hpp"

namespace covey::test {
namespace {

std::vector<MatrixEntry> ring_of(int size) {
  std::vector<MatrixEntry> entries;
  for (int column = 0; column < size; ++column) {
    for (const int offset : {size - 1, 0, 1}) entries.push_back({(column + offset) % size, column});
  }
  return entries;
}

TEST(SparsePattern, KeepsARingAndAnArrowSparse) {
  constexpr int size = 1000;
  std::vector<MatrixEntry> arrow;
  for (int k = 1; k < size; ++k) arrow.insert(arrow.end(), {{0, k}, {k, 0}});
  EXPECT_TRUE(SparsePattern::of(size, arrow, 3 * std::int64_t{size}).has_value());
  EXPECT_TRUE(SparsePattern::of(size, ring_of(size), 5 * std::int64_t{size}).has_value());
  EXPECT_FALSE(SparsePattern::of(size, ring_of(size), 2 * std::int64_t{size}).has_value());
}

TEST(SparseLu, SolvesLanesWhosePivotsAreSmallOrZero) {
  using T = Wide<double>;
  constexpr int size = 12;
  const std::optional<SparsePattern> pattern = SparsePattern::of(size, ring_of(size), 1000);
  if (!pattern) FAIL();
  std::mt19937 random(1);
  std::uniform_real_distribution<double> any(1, 2);
  // With a shift of 1, the diagonal is 9, 1e-12 or 0, by the lane.
  std::vector<T> jacobian(pattern->jacobian.size(), T(0));
  std::vector<T> sides(size, T(0));
  for (int lane = 0; lane < T::lanes; ++lane) {
    const double diagonal = std::array{-8.0, 1 - 1e-12, 1.0}.at(lane % 3);
    for (std::size_t k = 0; k < jacobian.size(); ++k)
      set_lane(jacobian[k], lane, k % 3 == 1 ? diagonal : any(random));
    for (T& side : sides) set_lane(side, lane, any(random));
  }
  std::vector<T> memory(pattern->entries() + 2 * size, T(0));
  Arena<T> arena{memory.data()};
  ModelTable model;
  model.shape.own_states = size;
  model.shape.factor_entries = pattern->entries();
  model.shape.pattern = pattern;
  const BankSystem<double, T> system(model);
  SparseFactors<BankSystem<double, T>> factors(system, arena);
  factors.factor(T(HUGE_VAL), jacobian.data());
  EXPECT_EQ(factors.fallbacks, 0) << "for a step of length 0";
  factors.factor(T(1), jacobian.data());
  EXPECT_EQ(factors.fallbacks, T::lanes / 3 * 2);
  std::vector<T> x = sides;
  factors.solve(x.data());
  for (std::size_t k = 0; k < jacobian.size(); ++k) {
    const auto [row, column] = pattern->jacobian[k];
    sides[row] = sides[row] + jacobian[k] * x[column];
  }
  for (int row = 0; row < size; ++row) {
    for (int lane = 0; lane < T::lanes; ++lane)
      EXPECT_NEAR(lane_of(x[row], lane), lane_of(sides[row], lane), 1e-12) << row << ", lane " << lane;
  }
}

}  // namespace
}  // namespace covey::test

#else

TEST(SparseLu, NeedsPacks) { GTEST_SKIP() << "a GPU build has no packs"; }

#endif
