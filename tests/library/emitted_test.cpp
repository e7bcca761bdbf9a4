// The build writes these three headers with `covey emit`.

#include <gtest/gtest.h>

#include "catalyst.hpp"
#include "pendulum.hpp"
#include "reactors.hpp"

namespace covey::test {
namespace {

RunSpec deck_at(const std::string& path) {
  return Deck::from_file(COVEY_SOURCES + path).set({"ensemble.samples", "50", ""}).resolve();
}

struct Solved {
  std::uint64_t checksum;
  ModelCode code;
};

Solved solved(const Equations& model, const RunSpec& deck) {
  const Space space;
  const auto ensemble = generate(space, model.layout(), deck.method, deck.samples, deck.values);
  const RunReport report = Plan(space, model, deck.method, ensemble).run();
  return {summarize(space, ensemble, deck.method).checksum, report.model_code};
}

/// CTest gives each test a process of its own.
void forbid_compiling() {
  setenv("COVEY_COMPILE", "never", 1);
  setenv("COVEY_CXX", "/no/compiler", 1);
  setenv("COVEY_CACHE_DIR", (testing::TempDir() + "covey_no_models").c_str(), 1);
}

void expect_the_bits_of_the_deck(const Equations& emitted, const std::string& path) {
  const RunSpec deck = deck_at(path);
  EXPECT_EQ(emitted.text(), deck.equations->text());
  const Solved typed = solved(*deck.equations, deck);
  forbid_compiling();
  const Solved own = solved(emitted, deck);
  EXPECT_EQ(own.code, ModelCode::compiled);
  EXPECT_EQ(own.checksum, typed.checksum);
}

TEST(Emitted, AStiffModelWithEventsNeedsNoCompiler) {
  expect_the_bits_of_the_deck(emitted::reactors_model(), "/tests/examples/reactors.toml");
}

TEST(Emitted, NorDoFixedSteps) {
  expect_the_bits_of_the_deck(emitted::pendulum_model(), "/inputs/pendulum.toml");
}

template <class Solver>
struct OneCell {
  Solver solver;
  double* u;
  const double* p;

  KOKKOS_FUNCTION void operator()(int /*cell*/, int& steps) const {
    double step_size = 0;
    steps += advance_cell(solver, u, p, 0, 2, step_size).steps;
  }
};

TEST(Emitted, ACellAdvancesInTheCallersKernelAsUnderAnIntegrator) {
  forbid_compiling();
  const Equations& model = emitted::catalyst_model();
  const auto states = static_cast<int>(model.layout().states.size());
  const Kokkos::View<double**, Kokkos::LayoutRight> u("u", 2, states);
  const Kokkos::View<double*> p("p", model.layout().parameters.size());
  Kokkos::deep_copy(u, 1.5);
  Kokkos::deep_copy(p, 1.25);
  const Rodas4 method{.rtol = 1e-7};
  const AdvanceReport report =
      Integrator(Space(), model, method, 1).advance(Kokkos::subview(u, 0, Kokkos::ALL), p, 0, 2);
  EXPECT_EQ(report.run.model_code, ModelCode::compiled);

  const CellSolver solver(Space(), emitted::catalyst_model_cell(), method);
  int steps = 0;
  Kokkos::parallel_reduce(1, OneCell<decltype(solver)>{solver, u.data() + states, p.data()}, steps);
  EXPECT_EQ(steps, report.steps);
  EXPECT_NE(u(1, 0), 1.5);
  for (int k = 0; k < states; ++k) EXPECT_EQ(u(1, k), u(0, k));
}

#ifdef COVEY_ON_CPU
TEST(Emitted, AnotherMethodRunsAsTypedEquationsDo) {
  RunSpec deck = deck_at("/tests/examples/reactors.toml");
  deck.method.scheme = Scheme::tsit5;
  forbid_compiling();
  const Solved own = solved(emitted::reactors_model(), deck);
  EXPECT_EQ(own.code, ModelCode::interpreted);
  EXPECT_EQ(own.checksum, solved(*deck.equations, deck).checksum);
}
#endif

}  // namespace
}  // namespace covey::test
