#include <gmock/gmock.h>

#include "covey/detail/equations/linearity.hpp"
#include "support/derivatives.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

TEST(Linear, TypedEquationsAreToldApart) {
  for (const char* text :
       {"x' = 0", "x' = -(a * x - x / b) * sin(a)", "x' = if(a > 0, x, -v); v' = a^2 * (x + v)"})
    EXPECT_EQ(equations::objection_to_linear(Equations(text)), "") << text;
  for (const char* text : {"x' = x + a", "x' = t * x", "x' = x * x", "x' = a / x", "x' = abs(x)", "x' = 1",
                           "x' = if(x > 0, x, 2 * x)", "v' = v; x' = a * x * v + x"}) {
    EXPECT_THAT(equations::objection_to_linear(Equations(text)), testing::StartsWith("x' is not linear"))
        << text;
  }
}

TEST(Linear, CppModelsAreToldApart) {
  EXPECT_THAT(which_seem_linear(), testing::ElementsAre(true, false, false));
}

TEST(Linear, AgreesWithTheGeneralStepperInEveryVariant) {
  for (Values values : {oscillators(LogUniform{1, 200}), oscillators(Uniform{-1, 2}, "t_end")}) {
    std::vector<double> omegas(130, 3.0);
    omegas[7] = NAN;
    omegas[8] = 1e5;  // overflows on the way
    values["omega"] = column(omegas);
    const auto general = Trial<Oscillator>{{0, 130}, values}.run().samples;
    const auto linear = run_all_loops(Trial<LinearOscillator>{{0, 130}, values}).samples;
    EXPECT_EQ(linear.status, general.status);
    for (int i = 0; i < 130; ++i) {
      if (i == 8) continue;
      EXPECT_EQ(linear.t[i], general.t[i]);
      EXPECT_NEAR(linear.states[0][i], general.states[0][i], 2e-14) << i;
      EXPECT_NEAR(linear.states[1][i], general.states[1][i], 6e-14) << i;
    }
  }
}

}  // namespace
}  // namespace covey::test
