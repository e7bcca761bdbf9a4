#include <gmock/gmock.h>

#include "covey/detail/cells/balance.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace cell_tests {

using testing::Each;
using testing::HasSubstr;

using Grid = Kokkos::View<double**, Space::memory_space>;
using Numbers = std::vector<double>;

constexpr int count = 600;
const Rodas4 stiff{.rtol = 1e-6, .atol = 1e-12};

/// An array of `values` numbers for each cell, from a function of the cell and the value's position.
template <class Layout = Kokkos::LayoutLeft, class Function>
auto grid_of(int cells, int values, Function function) {
  Kokkos::View<double**, Layout, Space::memory_space> grid("grid", cells, values);
  const auto host = Kokkos::create_mirror_view(grid);
  for (int cell = 0; cell < cells; ++cell) {
    for (int k = 0; k < values; ++k) host(cell, k) = function(cell, k);
  }
  Kokkos::deep_copy(grid, host);
  return grid;
}

template <class View>
Numbers numbers_of(const View& grid) {
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), grid);
  Numbers numbers;
  for (std::size_t cell = 0; cell < host.extent(0); ++cell) {
    for (std::size_t k = 0; k < host.extent(1); ++k) numbers.push_back(host(cell, k));
  }
  return numbers;
}

template <class T>
auto list_of(const Plane<T>& plane) {
  std::vector<std::remove_const_t<T>> list(plane.size());
  Kokkos::deep_copy(Kokkos::View<std::remove_const_t<T>*, Kokkos::HostSpace>(list.data(), list.size()),
                    plane);
  return list;
}

double start_of(int /*cell*/, int k) { return k == 0 ? 1 : 0; }
double rate_of(int cell, int k) { return std::array{0.04 * (1 + cell % 50), 3e7, 1e4}.at(k); }

template <class States, class Parameters>
std::int64_t advance_in_calls(Integrator<>& integrator, const States& u, const Parameters& p, int first,
                              int end) {
  std::int64_t steps = 0;
  for (int call = first; call < end; ++call) {
    const AdvanceReport report = integrator.advance(u, p, 0.25 * call, 0.25);
    EXPECT_EQ(report.failed, 0);
    steps += report.steps + report.rejected;
  }
  return steps;
}

template <class Layout = Kokkos::LayoutLeft>
Numbers reacted(const LoopOptions& loop = {}) {
  const auto u = grid_of<Layout>(count, 3, start_of);
  Integrator integrator(Space(), Robertson{}, stiff, count, {loop});
  advance_in_calls(integrator, u, grid_of<Layout>(count, 3, rate_of), 0, 4);
  return numbers_of(u);
}

TEST(Cells, ManyShortCallsMatchOneRunInLittleMoreThanItsSteps) {
  const auto u = grid_of(1, 3, start_of);
  Integrator integrator(Space(), Robertson{}, stiff, 1);
  const std::int64_t steps = advance_in_calls(integrator, u, grid_of(1, 3, rate_of), 0, 160);
  // Hairer and Wanner give a = 0.7158271 at t = 40.
  EXPECT_NEAR(numbers_of(u)[0], 0.7158271, 1e-6);
  Integrator whole(Space(), Robertson{}, Rodas4{.rtol = stiff.rtol, .atol = stiff.atol, .max_dt = 0.25}, 1);
  const AdvanceReport least = whole.advance(grid_of(1, 3, start_of), grid_of(1, 3, rate_of), 0, 40);
  EXPECT_LT(steps, 1.15 * static_cast<double>(least.steps + least.rejected));
}

TEST(Cells, HaveTheSameBitsInAnyLayoutAndLoop) {
  const Numbers expected = reacted();
  EXPECT_EQ(reacted<Kokkos::LayoutRight>(), expected);
  for (const LoopChoice& loop : all_loops()) {
    if (loop.options.variant != Variant::binned) {
      EXPECT_EQ(reacted(loop.options), expected) << loop.name();
    }
  }
}

TEST(Cells, OfABlockLeaveItsGhostsAlone) {
  const Kokkos::View<double****, Space::memory_space> block("block", 7, 12, 14, 5);
  Kokkos::deep_copy(block, -7);
  const auto inside = [&](auto values) {
    return Kokkos::subview(block, std::pair{1, 6}, std::pair{1, 11}, std::pair{1, 13}, values);
  };
  Kokkos::deep_copy(inside(1), 1);
  Kokkos::deep_copy(inside(std::pair{2, 4}), 0);
  Integrator integrator(Space(), Robertson{}, stiff, count);
  advance_in_calls(integrator, inside(std::pair{1, 4}), grid_of(count, 3, rate_of), 0, 4);

  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), block);
  Numbers found;
  for (int cell = 0; cell < count; ++cell) {
    for (int k = 0; k < 3; ++k)
      found.push_back(host(1 + cell / 120, 1 + cell / 12 % 10, 1 + cell % 12, 1 + k));
  }
  EXPECT_EQ(found, reacted());
  EXPECT_EQ(std::count(host.data(), host.data() + host.span(), -7), block.size() - found.size());
}

TEST(Cells, GoOnToTheSameBitsFromTheirStepSizes) {
  const Auto switching{.rtol = 1e-6, .atol = 1e-12, .max_dt = 0.1};
  const auto p =
      grid_of(count, 3, [](int cell, int k) { return rate_of(cell, k) * (cell % 2 == 0 ? 1e-3 : 1); });
  const auto whole = grid_of(count, 3, start_of);
  const auto restarted = grid_of(count, 3, start_of);
  Integrator first(Space(), Robertson{}, switching, count);
  advance_in_calls(first, whole, p, 0, 3);
  Integrator second(Space(), Robertson{}, switching, count);
  Kokkos::deep_copy(second.step_sizes(), first.step_sizes());
  Kokkos::deep_copy(restarted, whole);
  EXPECT_EQ(advance_in_calls(second, restarted, p, 3, 6), advance_in_calls(first, whole, p, 3, 6));
  EXPECT_EQ(numbers_of(restarted), numbers_of(whole));
}

TEST(Cells, ThatFailOrAreMaskedKeepTheirStatesAndHarmNoOther) {
  const auto start = [](int cell, int /*k*/) { return std::array<double, 5>{0.5, 2, NAN, 0.25, 3}.at(cell); };
  const auto u = grid_of(5, 1, start);
  const Plane<double> p = uploaded(Space(), "p", Numbers{1, 0, 0});
  const Plane<int> mask = uploaded(Space(), "mask", std::vector{1, 1, 1, 1, 0});
  Integrator integrator(Space(), Forced{}, Dopri5{1e-10, 1e-10}, 5);
  const AdvanceReport report = integrator.advance(u, p, 0, 1, mask);
  EXPECT_EQ(std::tuple(report.cells, report.retried, report.failed), std::tuple(4, 2, 2));
  EXPECT_THAT(numbers_of(u), testing::ElementsAre(testing::DoubleNear(1, 1e-8), 2, testing::IsNan(),
                                                  testing::DoubleNear(1.0 / 3, 1e-8), 3));
  using enum Status;
  EXPECT_THAT(list_of(integrator.statuses()),
              testing::ElementsAre(finished, step_underflow, non_finite, finished, finished));
}

TEST(Cells, ASecondTryMendsWhatALooseToleranceWrecks) {
  const auto u = grid_of(count, 3, start_of);
  // A wrecked cell may go on to the cap, and a million steps take one thread of a GPU minutes.
  Integrator integrator(Space(), Robertson{}, Dopri5{.rtol = 1e-2, .atol = 1e-2, .max_steps = 10'000}, count);
  const AdvanceReport report = integrator.advance(u, grid_of(count, 3, rate_of), 0, 1);
  EXPECT_GT(report.retried, 0);
  EXPECT_EQ(report.failed, 0);
}

TEST(Cells, TakeAFixedStepAndGoBackwards) {
  const auto u = grid_of(3, 2, [](int cell, int k) { return k == 0 ? cell : 0; });
  Integrator integrator(Space(), Oscillator{}, Rk4{.dt = 1e-3}, 3);
  const Plane<double> p = uploaded(Space(), "p", Numbers{2, 0});
  EXPECT_EQ(integrator.advance(u, p, 5, -0.5).steps, 1500);
  EXPECT_NEAR(numbers_of(u)[5], 4 * std::sin(1), 1e-10);
}

TEST(Cells, OfBadShapesAreRefusedWithTheirExtentsOrStrides) {
  Integrator integrator(Space(), Robertson{}, stiff, 10);
  const Grid u("u", 10, 3);
  const auto answer = [&](const auto&... arguments) {
    return refusal([&] { integrator.advance(arguments...); });
  };
  EXPECT_THAT(answer(Grid("u", 3, 10), u, 0, 1), HasSubstr("u has the extents (3, 10): the last must be"));
  EXPECT_THAT(answer(u, Grid("p", 10, 2), 0, 1), HasSubstr("parameters, which is 3 (k1, k2, k3)"));
  EXPECT_THAT(answer(Grid("u", 11, 3), u, 0, 1), HasSubstr("11 cells, and the integrator is for 10"));
  EXPECT_THAT(answer(u, Grid("p", 9, 3), 0, 1), HasSubstr("p has the extents (9, 3)"));
  EXPECT_THAT(answer(u, 0, 1), HasSubstr("p is missing"));
  EXPECT_THAT(answer(u, u, 0, 1, Plane<bool>("mask", 4)), HasSubstr("the mask has the extents (4)"));
  EXPECT_THAT(answer(u, u, 1e20, 1), HasSubstr("large enough to change t"));
  const Kokkos::View<double**, Kokkos::LayoutStride, Space::memory_space> folded(
      u.data(), Kokkos::LayoutStride(10, 2, 3, 1));
  EXPECT_THAT(answer(folded, u, 0, 1), HasSubstr("the strides (2, 1)"));
  EXPECT_THAT(refusal([] { Integrator(Space(), Ball{}, Dopri5{}, 1); }), HasSubstr("scheduled event 'kick'"));
}

TEST(Cells, NeedNoMemoryAfterTheFirstCall) {
  Integrator integrator(Space(), Robertson{}, stiff, count);
  const auto u = grid_of(count, 3, [](int cell, int k) { return cell == 5 ? NAN : start_of(cell, k); });
  const auto other = grid_of<Kokkos::LayoutRight>(count, 3, start_of);
  const auto p = grid_of(count, 3, rate_of);
  integrator.advance(other, p, 0, 1);
  static int allocations = 0;
  Kokkos::Tools::Experimental::set_allocate_data_callback([](auto, auto, auto, auto) { ++allocations; });
  EXPECT_EQ(integrator.advance(u, p, 1, 1).retried, 1);
  EXPECT_EQ(allocations, 0);
  const Grid one_more("one more", 1, 1);
  Kokkos::Tools::Experimental::set_allocate_data_callback(nullptr);
  EXPECT_EQ(allocations, 1);
}

template <class Solver>
struct AdvanceEach {
  Solver solver;
  Kokkos::View<double**, Kokkos::LayoutLeft, Space::memory_space> u, p;

  KOKKOS_FUNCTION void operator()(int cell, int& failed) const {
    double step_size = 0;
    for (int call = 0; call < 4; ++call) {
      const CellReport report =
          advance_cell(solver, Kokkos::subview(u, cell, Kokkos::ALL), Kokkos::subview(p, cell, Kokkos::ALL),
                       0.25 * call, 0.25, step_size);
      failed += report.has_failed() && report.was_retried ? 1 : 0;
    }
  }
};

TEST(Cells, InTheCallersKernelGetTheBitsOfAnIntegrator) {
  const auto u =
      grid_of(count + 1, 3, [](int cell, int k) { return cell == count ? -1 : start_of(cell, k); });
  const CellSolver solver(Space(), Robertson{}, stiff);
  int failed = 0;
  Kokkos::parallel_reduce(count + 1, AdvanceEach<decltype(solver)>{solver, u, grid_of(count + 1, 3, rate_of)},
                          failed);
  EXPECT_EQ(failed, 4);
  Numbers expected = reacted();
  expected.insert(expected.end(), 3, -1);
  EXPECT_EQ(numbers_of(u), expected);
}

TEST(Balance, BothEndsOfEachRouteAgreeAndEveryRankEndsNearTheMean) {
  constexpr int ranks = 500;
  constexpr int room = 1000;
  std::vector<std::int64_t> loads(ranks);
  for (int rank = 0; rank < ranks; ++rank) loads[rank] = rank % 37 == 5 ? 900'000 + rank : 20'000 + 13 * rank;
  std::map<std::pair<int, int>, int> unmatched;
  std::vector<std::int64_t> after = loads;
  std::vector<Route> routes;
  for (int rank = 0; rank < ranks; ++rank) {
    find_routes(loads, rank, room, routes);
    int guests = 0;
    for (const Route& route : routes) {
      after[rank] += route.sends ? -route.load : route.load;
      unmatched[std::minmax(rank, route.peer)] += (route.sends ? 1 : -1) * (route.most_cells + 1);
      guests += route.sends ? 0 : route.most_cells;
    }
    EXPECT_LE(guests, room);
  }
  EXPECT_THAT(unmatched, Each(testing::Pair(testing::_, 0)));
  EXPECT_LT(std::ranges::max(after), 1.02 * static_cast<double>(std::ranges::min(after)));
}

TEST(Balance, TheCostliestCellsThatFitAreSent) {
  const std::vector<std::int32_t> weights{3, 0, 41, 3, 1001, 21, 31, 0};
  std::vector<Route> routes{{1, true, 60, 5}, {2, true, 100, 2}};
  std::vector<std::int32_t> picked(weights.size());
  pick_cells(weights, routes, picked);
  picked.resize(routes[0].cells + routes[1].cells);
  EXPECT_THAT(picked, testing::ElementsAre(2, 6, 5, 0));
}

}  // namespace cell_tests
}  // namespace covey::test
