// Ten times the size must cost about ten times as much. These tests count the work, and time nothing.

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "covey/detail/base/space.hpp"
#include "covey/detail/check/check_budget.hpp"
#include "covey/detail/codegen/program.hpp"
#include "covey/detail/deck/deck.hpp"
#include "covey/detail/sampling/correlations.hpp"
#include "covey/detail/statistics/exact_column.hpp"

namespace covey::test {
namespace {

Names numbered(int count) {
  Names names;
  for (int k = 0; k < count; ++k) names.push_back("p" + std::to_string(k));
  return names;
}

TEST(Growth, AChainOfCorrelationsHasTwoWeightsAValue) {
  const Names names = numbered(4000);
  std::vector<Correlation> chain;
  for (std::size_t k = 1; k < names.size(); ++k) chain.push_back({names[k - 1], names[k], 0.3});
  EXPECT_THAT(score_weights(names, chain).terms,
              testing::AllOf(testing::SizeIs(4000), testing::Each(testing::SizeIs(testing::Le(2)))));
}

TEST(Growth, SparseWeightsGiveBackTheirCorrelations) {
  constexpr int count = 12;
  const Names names = numbered(count);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  std::vector<Correlation> correlations;
  double wanted[count][count] = {};
  for (int i = 0; i < count; ++i) {
    wanted[i][i] = 1;
    for (int j = 0; j < i; ++j) {
      if (j + 1 != i && random() % 4 != 0) continue;
      wanted[i][j] = random() % 2 == 0 ? 0.15 : -0.1;
      correlations.push_back({names[i], names[j], wanted[i][j]});
    }
  }
  const ScoreWeights weights = score_weights(names, correlations);
  ASSERT_EQ(weights.objection, "");
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j <= i; ++j) {
      double product = 0;
      for (const auto& a : weights.terms[i]) {
        for (const auto& b : weights.terms[j]) product += a.value == b.value ? a.weight * b.weight : 0;
      }
      EXPECT_NEAR(product, wanted[i][j], 1e-14) << i << ' ' << j;
    }
  }
}

TEST(Growth, KeptValuesHaveTheQuantilesAndBinsOfSortedOnes) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  const std::vector shares{0.0, 0.01, 0.5, 0.5001, 0.99, 1.0};
  for (const int size : {1, 2, 7, 300, 5000}) {
    for (const double decades : {0, 1, 30, 308}) {
      std::vector<double> values;
      values.reserve(size);
      for (int k = 0; k < size; ++k)
        values.push_back((static_cast<int>(random() % 3) - 1) *
                         std::pow(10, decades * std::uniform_real_distribution(-1.0, 1.0)(random)));
      const ColumnStatistics column = describe_values(values, shares, 10);
      std::ranges::sort(values);
      for (std::size_t k = 0; k < shares.size(); ++k)
        EXPECT_EQ(column.quantiles[k].value,
                  values[std::max(static_cast<int>(std::ceil(shares[k] * size)), 1) - 1]);
      std::int64_t below = 0;
      for (std::size_t k = 1; k + 1 < column.bins.edges.size(); ++k) {
        const double edge = column.bins.edges[k];
        below += column.bins.counts[k - 1];
        EXPECT_EQ(below, std::ranges::count_if(
                             values, [&](double value) { return edge < 0 ? value <= edge : value < edge; }));
      }
    }
  }
}

TEST(Growth, TheCheckGetsATenthOfALargeRunAndFourTimesASmallOne) {
  const RunSpec spec = Deck::from_text("model.name = 'lorenz'\nsolver.method = 'dopri5'", "").settings();
  constexpr std::int64_t each = 1'000'000;
  EXPECT_EQ(CheckBudget(spec, {each * 1'000'000, each}).steps_for(spec, 100), each * 1000);
  CheckBudget small(spec, {16 * each, each});
  EXPECT_EQ(small.steps_for(spec, 16), 4 * each);
  small.spend(spec, 1, 3 * each);
  EXPECT_EQ(small.steps_for(spec, 1), each);
}

#ifdef COVEY_ON_CPU

passes::FunctionGraphs functions_of(const Equations& model, const std::vector<int>& inputs = {}) {
  passes::ModelGraph graph = passes::graph_of(model, Scheme::tsit5, false);
  passes::add_tangents(graph, inputs);
  return passes::functions_of(std::move(graph), {Scheme::dopri5});
}

std::size_t length_of(passes::FunctionGraphs& graphs, Function function) {
  return codegen::program_of(graphs.graph, graphs[function]).instructions.size();
}

/// Each event sets a state of its own, as those of SBML do.
std::size_t instructions_of_a_firing(int events) {
  ModelExtras extras;
  for (int k = 0; k < events; ++k) {
    const std::string assignment = "x[" + std::to_string(k) + "] = " + std::to_string(k);
    extras.events.push_back({"e" + std::to_string(k), ListedTimes{{1.0 * k}}, {assignment}});
  }
  passes::FunctionGraphs graphs = functions_of(Equations("x[i in 0..999]' = 0", {}, extras));
  using enum Function;
  return length_of(graphs, for_block(after_event, 0)) + length_of(graphs, for_block(schedule, 0)) +
         length_of(graphs, schedule);
}

TEST(Growth, AFiringCostsTheSameAmongTenTimesTheEvents) {
  EXPECT_EQ(instructions_of_a_firing(1000), instructions_of_a_firing(100));
  EXPECT_LT(instructions_of_a_firing(1000), 2000U)
      << "a copy of each state, and some for each event of its block";
}

TEST(Growth, TheShiftOfAnEventsTimeCostsTheSameAmongTenTimesTheEvents) {
  const auto length = [](int events) {
    ModelExtras extras;
    for (int k = 0; k < events; ++k) {
      const SourceText time{"lag * " + std::to_string(k + 2)};
      extras.events.push_back({"e" + std::to_string(k), ListedTimes{{time}}, {"x = x + 1"}});
    }
    passes::FunctionGraphs graphs = functions_of(Equations("x' = -x", {}, extras), {1});
    using enum Function;
    return length_of(graphs, time_shifts) + length_of(graphs, for_block(time_shifts, 0));
  };
  EXPECT_EQ(length(1000), length(100));
}

TEST(Growth, TangentsOfASumGrowWithItsTerms) {
  const auto length = [](int terms) {
    std::vector<int> inputs(terms);
    std::iota(inputs.begin(), inputs.end(), 1);
    const Equations model("x' = sum(i in 1.." + std::to_string(terms) + ", sin(p[i] * x))");
    passes::FunctionGraphs graphs = functions_of(model, inputs);
    return length_of(graphs, Function::derivative);
  };
  EXPECT_LT(length(3000), 11 * length(300));
}

#endif

}  // namespace
}  // namespace covey::test
