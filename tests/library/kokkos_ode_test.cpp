#include "support/trial.hpp"

#ifdef COVEY_HAS_KOKKOS_KERNELS

#include <KokkosODE_RungeKutta.hpp>

namespace covey::test {
namespace {

struct LorenzSystem {
  static constexpr int neqs = 3;
  double sigma, rho, beta;

  template <class In, class Out>
  KOKKOS_FUNCTION void evaluate_function(double /*t*/, double /*dt*/, const In& y, const Out& f) const {
    f(0) = sigma * (y(1) - y(0));
    f(1) = y(0) * (rho - y(2)) - y(1);
    f(2) = y(0) * y(1) - beta * y(2);
  }
};

struct OscillatorSystem {
  static constexpr int neqs = 2;
  double omega, zeta;

  template <class In, class Out>
  KOKKOS_FUNCTION void evaluate_function(double /*t*/, double /*dt*/, const In& y, const Out& f) const {
    f(0) = y(1);
    f(1) = -omega * omega * y(0) - 2 * zeta * omega * y(1);
  }
};

// A power of two, so that KokkosODE's running sum of t is exact and it takes no extra step.
constexpr double step_size = 1.0 / 128;

template <class M, class MakeSystem>
void expect_agreement(const Values& values, MakeSystem make_system) {
  namespace ode = KokkosODE::Experimental;
  const Trial<M> trial{{0, 40}, values, {.dt = step_size}};
  const auto inputs = trial.inputs();
  const auto ours = trial.run().samples;
  const int states = M::states.size();
  using Vector = Kokkos::View<double*, Kokkos::HostSpace>;
  const Vector y("y", states);
  const Vector next("next", states);
  const Vector work("work", states);
  const Kokkos::View<double**, Kokkos::HostSpace> slopes("slopes", 4, states);
  for (int i = 0; i < 40; ++i) {
    for (int k = 0; k < states; ++k) y(k) = inputs.states[k][i];
    int taken = 0;
    const int steps = inputs.requested_steps[i];
    ASSERT_EQ(
        ode::RungeKutta<ode::RK_type::RK4>::Solve(make_system(inputs.parameters, i), ode::ODE_params(steps),
                                                  0.0, steps * step_size, y, next, work, slopes, &taken),
        ode::ode_solver_status::SUCCESS);
    for (int k = 0; k < states; ++k) EXPECT_NEAR(ours.states[k][i], next(k), 1e-11) << i;
  }
}

TEST(KokkosOde, AgreesOnTheOscillator) {
  expect_agreement<Oscillator>(oscillators(LogUniform{10, 1000}),
                               [](const auto& p, int i) { return OscillatorSystem{p[0][i], p[1][i]}; });
}

TEST(KokkosOde, AgreesOnLorenz) {
  const Values values{
      {"x", 10},         {"y", 10},     {"z", 10}, {"sigma", 10}, {"rho", Linspace{0, 21, 40}},
      {"beta", 8.0 / 3}, {"steps", 200}};
  expect_agreement<Lorenz>(values,
                           [](const auto& p, int i) { return LorenzSystem{p[0][i], p[1][i], p[2][i]}; });
}

}  // namespace
}  // namespace covey::test

#else

TEST(KokkosOde, NeedsKokkosKernels) { GTEST_SKIP() << "Kokkos Kernels was not found"; }

#endif
