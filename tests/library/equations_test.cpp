#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "support/trial.hpp"

namespace covey::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string typed_oscillator = "x' = v\nv' = -omega^2 * x - 2 * zeta * omega * v";

std::string source_of(const std::string& text, const std::vector<StopText>& stops = {}) {
  return equations::model_source(Equations(text, stops), Scheme::rk4, false, false);
}

double constant_value(const std::string& expression) {
  const Equations model("x' = " + expression);
  const equations::Node& slope = model.graph()[model.slopes()[0]];
  EXPECT_EQ(slope.kind, equations::Node::Kind::constant) << expression;
  return slope.value;
}

std::string refusal_of(const std::string& text, const std::vector<StopText>& stops = {}) {
  try {
    const Equations model(text, stops);
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string repeated(const std::string& text, int count) {
  std::string all;
  for (int k = 0; k < count; ++k) all += text;
  return all;
}

TEST(Equations, HaveThePrecedenceOfMathematics) {
  const std::pair<const char*, double> cases[]{{"1 + 2 * 3", 7},
                                               {"1 - 2 - 3", -4},
                                               {"8 / 4 / 2", 1},
                                               {"1 / 2", 0.5},
                                               {"-2^2", -4},
                                               {"2^3^2", 512},
                                               {"2 ** -1", 0.5},
                                               {"2^-1 * 4", 2},
                                               {"2 * -3", -6},
                                               {"- -+3", 3},
                                               {"1.5e2 + .5", 150.5},
                                               {"1 + 1 < 3", 1},
                                               {"2 * (1 > 0)", 2},
                                               {"not 1 > 2", 1},
                                               {"min(3, 1, 2)", 1},
                                               {"1 > 0 or 1 > 0 and 1 < 0", 1},
                                               {"1 < 0 || !(1 != 1) && 2 >= 2", 1},
                                               {"if(1 <= 0, 2, 3)", 3},
                                               {"1 > 2 ? 3 : 1 == 1 ? 4 : 5", 4},
                                               {"mod(-1, 3)", 2},
                                               {"sign(-7) + sign(0)", -1},
                                               {"cos(pi)", -1},
                                               {"(1 +\n 2) * # on\n 3", 9}};
  for (const auto& [expression, value] : cases) EXPECT_EQ(constant_value(expression), value) << expression;
}

TEST(Equations, OrderStatesByLineAndParametersByUse) {
  const Equations model("b' = k * a + h\n\nh = m * t; a' = -ω * k  # comment\r\n",
                        {{"low", Trigger::when, {"a < least"}}});
  EXPECT_EQ(model.layout().states, (Names{"b", "a"}));
  EXPECT_EQ(model.layout().parameters, (Names{"k", "m", "ω", "least"}));
  EXPECT_EQ(model.layout().stops, Names{"low"});
}

TEST(Equations, PointAtTheMistake) {
  const std::pair<const char*, const char*> cases[]{
      {"", "line 1, column 1: there is no state"},
      {"x' = 1\ny' = 2 x", "line 2, column 8: expected an operator such as *, and found 'x'"},
      {"ω' = 1 +", "line 1, column 9: expected a number"},
      {"x' = (1 + x\ny' = 2", "line 1, column 6: this ( has no )"},
      {"x' = 1)", "column 7: this ) has no ("},
      {"x' = 1\n + x", "line 2, column 2: a line cannot start with an operator"},
      {"x' = sine(x)", "column 6: unknown function 'sine'; did you mean 'sin'"},
      {"x' = sin(x, 1)", "column 6: sin takes 1 argument, not 2"},
      {"x' = max(x)", "max takes 2 arguments or more, not 1"},
      {"x'' = -x", "column 3: equations are of first order"},
      {"dx/dt = -x", "column 3: write a derivative as"},
      {"x' = 1; y' = x'", "column 15: a derivative can only stand at the start"},
      {"x' = 1\nx = 0", "line 2, column 1: 'x' is defined twice"},
      {"x' = a\na = b\nb = 2 * a", "line 3, column 9: 'a' is defined by itself, in the cycle a -> b -> a"},
      {"x' = 1\na = a", "line 2, column 5: 'a' is defined by itself"},
      {"x' = 0 < x < 1", "column 12: comparisons do not chain"},
      {"x' = if(x, 1, 2)", "column 6: this needs a comparison"},
      {"x' = 1e999", "column 6: '1e999' is beyond the range"},
      {"x' = −x", "column 6: '−' cannot stand in an equation; write -"},
      {"x' = \"x\"", "column 6: '\"' cannot stand"},
      {"t' = 1", "column 1: the name 't' is one of covey's own"},
      {"x' = t_end", "column 6: the name 't_end' is one of covey's own"},
      {"pi = 3; x' = 1", "pi is built in"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(message)) << text;
  EXPECT_THAT(refusal_of("x' = 1", {{"s", Trigger::when, {"x - 1"}}}),
              HasSubstr("stop 's', line 1, column 3: `when` needs a comparison"));
  EXPECT_THAT(refusal_of("x' = 1", {{"s", Trigger::rising, {"x > 1"}}}),
              HasSubstr("`crossing` needs a number"));
  EXPECT_THAT(refusal_of("x' = 1", {{"s", Trigger::rising, {""}}}), HasSubstr("expected a number"));
  EXPECT_THAT(refusal_of("x' = 1", {{"none", Trigger::rising, {"x"}}}),
              HasSubstr("cannot have the name 'none'"));
}

TEST(Equations, KeepToTheirLimits) {
  const auto nested = [](int depth) { return "x' = " + repeated("(", depth) + 'x' + repeated(")", depth); };
  EXPECT_EQ(refusal_of(nested(limits::nesting)), "accepted");
  EXPECT_THAT(refusal_of(nested(limits::nesting + 1)), HasSubstr("limit of 100 levels"));
  for (const char* opener : {"-", "not ", "2^", "sin(", "x > 0 ? 1 : "})
    EXPECT_THAT(refusal_of("x' = " + repeated(opener, 20'000) + 'x'), HasSubstr("limit of 100 levels"));
  EXPECT_EQ(refusal_of("x' = x" + repeated("+x", limits::operations)), "accepted");
  EXPECT_THAT(refusal_of("x' = x" + repeated("+x", limits::operations + 1)), HasSubstr("10000 operations"));
  EXPECT_THAT(refusal_of("x' = " + repeated("a", 61)), HasSubstr("limit of 60 bytes"));
  EXPECT_THAT(refusal_of(repeated("# note\n", 150'000)), HasSubstr("limit of 1048576 bytes"));
  std::string states;
  std::string parameters = "x' = 0";
  std::string chain = "x' = h0\n";
  for (int k = 0; k < 257; ++k) {
    states += 'x' + std::to_string(k) + "' = 1\n";
    parameters += "+p" + std::to_string(k);
  }
  for (int k = 0; k < 20'000; ++k) chain += 'h' + std::to_string(k) + " = h" + std::to_string(k + 1) + '\n';
  EXPECT_THAT(refusal_of(states), HasSubstr("line 257, column 1: this is beyond the limit of 256 states"));
  EXPECT_THAT(refusal_of(parameters), HasSubstr("'p256' is beyond the limit of 256 parameters"));
  EXPECT_EQ(Equations(chain).layout().parameters, Names{"h20000"});
}

TEST(Equations, SurviveMutation) {
  const Names seeds{typed_oscillator,
                    "d = c * sqrt(u^2 + w^2)\nu' = -d * u; w' = t > 1 and not u < 2 ? -g : min(w, 1, 2)"};
  const Names pieces{
      "(", ")", ",", "'",    "=", "^",   "-",    "?",     ":",  "\n",   ";",    "#", "1e",
      ".", "x", "d", " or ", "<", "if(", "mod(", "^-1.5", "/0", "\xCF", "\xFF", "ω", std::string(1, '\0')};
  std::mt19937 random(1);
  int accepted = 0;
  constexpr int trials = 10'000;
  for (int trial = 0; trial < trials; ++trial) {
    std::string text = seeds[random() % seeds.size()];
    for (auto edits = random() % 4; edits-- > 0 || text.empty();) {
      const std::size_t at = random() % (text.size() + 1);
      const std::size_t removed = random() % 3;
      text.replace(at, removed, pieces[random() % pieces.size()]);
    }
    try {
      const std::string source = source_of(text);
      ASSERT_EQ(source.find_first_of("'\\;", source.find("struct")), source.find(';')) << text;
      ++accepted;
    } catch (const InputError& error) {
      ASSERT_THAT(error.what(), testing::StartsWith("equations, line ")) << text;
    }
  }
  EXPECT_GT(accepted, trials / 4);
  EXPECT_LT(accepted, trials / 2);
}

TEST(ModelSource, DependsOnNoTextOfTheUsers) {
  const std::string source =
      source_of("system' = exit * system # \"); abort(", {{"\"*/ evil", Trigger::rising, {"system"}}});
  EXPECT_EQ(source, source_of("a'=b*a", {{"c", Trigger::rising, {"a"}}}));
}

TEST(ModelSource, ComputesParametersOnceAndFuses) {
  EXPECT_EQ(equations::derivative_instructions(Equations(typed_oscillator)),
            Oscillator::derivative_instructions);
  const std::string source = source_of("x' = exp(a / b) * x + x^3");
  const std::string derivative = source.substr(source.find(" derivative("));
  EXPECT_THAT(source, HasSubstr("covey::exp"));
  EXPECT_THAT(derivative, Not(testing::ContainsRegex("exp|pow| / ")));
  EXPECT_THAT(derivative, HasSubstr("covey::fma"));
  EXPECT_THAT(source_of("x' = a * x - a * x"), Not(HasSubstr("covey::fma")));
}

TEST(TypedKernels, GiveTheBuiltInOscillatorsBits) {
  const Trial<Oscillator> trial{{0, 1000}, oscillators(LogUniform{1, 300})};
  const Result<double> expected = trial.run();
  const Equations model(typed_oscillator);
  for (const Arm& arm : all_arms()) {
    const Ensemble<double> ensemble = trial.generate();
    const RunReport report = Plan(Space(), model, trial.method, ensemble, arm.options).run();
    EXPECT_TRUE(same_results(trial.result(ensemble, report), expected)) << arm.name();
  }
  EXPECT_THROW(Plan(Space(), Equations("y' = 1"), trial.method, trial.generate()), InputError);
}

}  // namespace
}  // namespace covey::test
