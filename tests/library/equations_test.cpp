#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "covey/detail/equations/operation_counts.hpp"
#include "support/trial.hpp"

namespace covey::test {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::string typed_oscillator = "x' = v\nv' = -omega^2 * x - 2 * zeta * omega * v";

std::string source_of(const std::string& text, const std::vector<StopText>& stops = {}) {
  const Equations model(text, stops);
  return codegen::gpu_source({.equations = &model, .purpose = {}}).text;
}

std::string function_in(const std::string& source, Function function) {
  const std::size_t start = source.find(" f" + std::to_string(static_cast<int>(function)) + "(");
  return source.substr(start, source.find("\n}", start) - start);
}

/// The derivatives as nested calls, which do not depend on the order in which their nodes were made.
Names trees_of(const std::string& text) {
  const Equations model(text);
  Names trees;
  for (equations::NodeId id = 0; id < model.graph().size(); ++id) {
    const equations::Node& node = model.graph()[id];
    Names parts;
    for (const equations::NodeId operand : node.operands()) parts.push_back(trees[operand]);
    if (node.is("+") || node.is("*")) std::ranges::sort(parts);
    trees.push_back(node.operation != nullptr
                        ? std::string(node.operation->name) + "(" + joined(parts) + ")"
                        : testing::PrintToString(std::tuple(int(node.kind), node.index, node.value)));
  }
  Names derivatives;
  for (const equations::NodeId id : model.derivatives()) derivatives.push_back(trees[id]);
  return derivatives;
}

double constant_value(const std::string& expression) {
  const Equations model("x' = " + expression);
  const equations::Node& slope = model.graph()[model.derivatives()[0]];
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
      {"x' = arctan(x)", "did you mean 'atan'"},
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
  EXPECT_THAT(refusal_of("x' = " + repeated("a", 256)), HasSubstr("limit of 255 bytes"));
  EXPECT_THAT(refusal_of(std::string(limits::equation_bytes + 1, ' ')), HasSubstr("limit of 16777216 bytes"));
  EXPECT_EQ(refusal_of("x' = sum(i in 0..1000000, x)"), "accepted");
  EXPECT_EQ(refusal_of("x[i in 1..4096]' = 1"), "accepted");
  const std::pair<const char*, const char*> cases[]{
      {"x' = x + sum(i in 0..1000000, x)", "limit of 1000000 operations"},
      {"x' = sum(i in 0..999999999, x)", "limit of 1000000 operations"},
      {"x' = sum(i in 0..99999, sum(j in 0..99999, 1))", "limit of 4000000 calls"},
      {"x[i in 0..4096]' = 1", "line 1, column 1: this is beyond the limit of 4096 states"},
      {"x[i in 0..999999999]' = 1", "limit of 4096 states"},
      {"x' = 1; h[i in 0..999999999] = 1", "limit of 1000000 helpers"},
      {"x' = p[1e10]", "limit of 1000000000"},
      {"x' = sum(i in 0..99999, p[i])", "'p[16384]' is beyond the limit of 16384 parameters"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(message)) << text;
  std::string chain = "x' = h0\n";
  for (int k = 0; k < 20'000; ++k) chain += 'h' + std::to_string(k) + " = h" + std::to_string(k + 1) + '\n';
  EXPECT_EQ(Equations(chain).layout().parameters, Names{"h20000"});
  std::string doubling = "x' = f60(x); f0(a) = a\n";
  for (int k = 0; k < 60; ++k) {
    const std::string call = 'f' + std::to_string(k) + "(a)";
    doubling += 'f' + std::to_string(k + 1) + "(a) = ";
    doubling.append(call).append(" * ").append(call).append("\n");
  }
  EXPECT_THAT(refusal_of(doubling), HasSubstr("beyond the limit"));
}

TEST(Equations, WithArraysAndFunctionsAreThoseWrittenOut) {
  const std::pair<const char*, const char*> cases[]{
      {"sat(s, k) = s / (k + s); x' = -sat(x, K) * sat(2, x)", "x' = -(x / (K + x)) * (2 / (x + 2))"},
      {"n = 3; y[i in 0..n-1]' = w[i] * y[mod(i + 1, n)]",
       "y[0]' = w[0] * y[1]; y[1]' = w[1] * y[2]; y[2]' = w[2] * y[0]"},
      {"y[0]' = 1; y[2]' = 3; y[i in 1..1]' = y[i - 1] / y[i + 1]", "a' = 1; b' = a / c; c' = 3"},
      {"y[i in 0..1]' = if(i > 0, y[i - 1], 7)", "a' = 7; b' = a"},
      {"y[i in 0..1]' = sum(j in 0..i, sin(y[j]))", "a' = sin(a); b' = sin(a) + sin(b)"},
      {"x' = sum * in + sum(i in 1..0, x)", "x' = p * q + 0"}};
  for (const auto& [text, written_out] : cases) EXPECT_EQ(trees_of(text), trees_of(written_out)) << text;
  const Equations model("y[2]' = w[5]; z' = k; y[1]' = w[3]; z(t0) = m");
  EXPECT_EQ(model.layout().states, (Names{"y[1]", "y[2]", "z"}));
  EXPECT_EQ(model.layout().parameters, (Names{"w[3]", "w[5]", "k", "m"}));
}

TEST(Equations, PointAtTheMistakeInArraysAndFunctions) {
  const std::pair<const char*, const char*> cases[]{
      {"x' = f(x)\nf(a) = g(a)\ng(a) = 1 + f(a)", "line 3, column 12: 'f' is defined by itself"},
      {"x' = f(x, 1); f(a) = a", "column 6: f takes 1 argument, not 2"},
      {"x' = f; f(a) = a", "column 6: 'f' is a function"},
      {"x' = 1; sin(a) = a", "column 9: 'sin' is a function of covey's own"},
      {"y[i in 0..2]' = y[i + 1]", "column 17: no line defines y[3]"},
      {"y[i in 0..2]' = y[i - 1]", "column 17: there is no y[-1]"},
      {"y[i in 0..2]' = y[i / 2]", "a whole number, and this is 0.5"},
      {"y[i in 0..2]' = y[k]", "not from states, parameters or t"},
      {"y[i in 0..n]' = 1", "column 11: 'n' is not known here"},
      {"y[i in 0..2]' = y", "column 17: 'y' is an array"},
      {"y[i in 0..2]' = 1\ny[2]' = 0", "line 2, column 1: 'y[2]' is defined twice"},
      {"y[i in 5..2]' = 1", "runs backward"},
      {"x' = 1\nx(t0) = x", "line 2, column 1: a start is computed from parameters"},
      {"x' = 1; k(t0) = 1", "column 9: 'k' is no state"},
      {"x' = 1; x(t0) = 1; x(t0) = 2", "column 20: 'x' has two starts"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(message)) << text;
}

TEST(Equations, SurviveMutation) {
  const Names seeds{typed_oscillator,
                    "d = c * sqrt(u^2 + w^2)\nu' = -d * u; w' = t > 1 and not u < 2 ? -g : min(w, 1, 2)",
                    "n = 3; f(a, b) = a * b\nx[i in 0..n]' = f(w[i], sum(j in 0..i, x[j]))\nx[0](t0) = w[1]"};
  const Names pieces{"(",     ")",
                     ",",     "'",
                     "=",     "^",
                     "-",     "?",
                     ":",     "\n",
                     ";",     "#",
                     "1e",    ".",
                     "x",     "d",
                     " or ",  "<",
                     "if(",   "mod(",
                     "^-1.5", "/0",
                     "\xCF",  "\xFF",
                     "ω",     std::string(1, '\0'),
                     "[",     "]",
                     "..",    " in ",
                     "sum(",  "f(",
                     "i",     "n",
                     "(t0)",  "99"};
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
      ASSERT_EQ(source.find_first_of("'\\"), std::string::npos) << text;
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
  const std::string derivative = function_in(source, Function::derivative);
  EXPECT_THAT(source, HasSubstr("covey::exp"));
  EXPECT_THAT(derivative, Not(testing::ContainsRegex("exp|pow| / ")));
  EXPECT_THAT(derivative, HasSubstr("fma("));
  EXPECT_THAT(function_in(source_of("x' = a * x - a * x"), Function::derivative), Not(HasSubstr("fma(")));
}

TEST(TypedKernels, GiveTheBuiltInOscillatorsBits) {
  const Trial<Oscillator> trial{{0, 1000}, oscillators(LogUniform{1, 300})};
  const Result<double> expected = trial.run();
  const Equations model(typed_oscillator);
  for (const LoopChoice& loop : all_loops()) {
    const Ensemble<double> ensemble = trial.generate();
    const RunReport report = Plan(Space(), model, trial.method, ensemble, loop.options).run();
    EXPECT_TRUE(same_results(trial.result(ensemble, report), expected)) << loop.name();
  }
  EXPECT_THROW(Plan(Space(), Equations("y' = 1"), trial.method, trial.generate()), InputError);
}

TEST(TypedKernels, StartStatesFromParametersAndDifferentiateThem) {
  const Equations model("x' = -k * x; x(t0) = dose / k");
  Layout layout = model.layout();
  layout.sensitivities = {"k"};
  const Values values{{"k", 2.0}, {"dose", 3.0}, {"steps", 100.0}};
  const auto ensemble = Ensemble<double>::allocate(Space(), with_times(layout, values), {0, 70});
  fill(Space(), ensemble, values, 1);
  Plan(Space(), model, Rk4{.dt = 0.01}, ensemble).run();
  HostSamples<double> end;
  ensemble.copy_to(Space(), Rk4{.dt = 0.01}, end);
  EXPECT_NEAR(end.states[0].back(), 1.5 * std::exp(-2), 1e-8);
  EXPECT_NEAR(end.sensitivities[0].back(), -2.25 * std::exp(-2), 1e-8);
}

}  // namespace
}  // namespace covey::test
