#include "covey/detail/equations/operations.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace covey::equations {
namespace {

// NOLINTBEGIN(bugprone-macro-parentheses)
#define COVEY_VALUE(expression)                                                                   \
  []([[maybe_unused]] double a, [[maybe_unused]] double b, [[maybe_unused]] double c) -> double { \
    return expression;                                                                            \
  }
#define COVEY_INFIX(op, types) {#op, types, COVEY_VALUE(a op b)}
#define COVEY_UNARY(name, cost) {#name, "nn", COVEY_VALUE(std::name(a)), cost}
#define COVEY_BINARY(name, cost) {#name, "nnn", COVEY_VALUE(std::name(a, b)), cost}
// NOLINTEND(bugprone-macro-parentheses)

constexpr Operation operators[]{
    COVEY_INFIX(+, "nnn"),
    COVEY_INFIX(-, "nnn"),
    COVEY_INFIX(*, "nnn"),
    {"/", "nnn", COVEY_VALUE(a / b), 8},
    {"negative", "nn", COVEY_VALUE(-a), 0},
    COVEY_INFIX(<, "nnt"),
    COVEY_INFIX(<=, "nnt"),
    COVEY_INFIX(>, "nnt"),
    COVEY_INFIX(>=, "nnt"),
    COVEY_INFIX(==, "nnt"),
    COVEY_INFIX(!=, "nnt"),
    {"and", "ttt", COVEY_VALUE(a != 0 && b != 0)},
    {"or", "ttt", COVEY_VALUE(a != 0 || b != 0)},
    {"not", "tt", COVEY_VALUE(a == 0)},
    {"chain rule", "nnn", COVEY_VALUE(b == 0 ? 0 : a * b), 2},
    // Graph::value_of has these, since they read its tables.
    {"table row", "nnnn", nullptr, 40},
    {"table entry", "nnn", nullptr, 10},
};

constexpr Operation functions[]{
    {"if", "tnnn", COVEY_VALUE(a != 0 ? b : c)},
    {"min", "nnn", COVEY_VALUE(b < a ? b : a)},
    {"max", "nnn", COVEY_VALUE(a < b ? b : a)},
    {"fma", "nnnn", COVEY_VALUE(std::fma(a, b, c))},
    {"sign", "nn", nullptr},
    {"mod", "nnn", nullptr},
    {"ln", "nn", nullptr},
    COVEY_UNARY(abs, 1),
    COVEY_UNARY(floor, 1),
    COVEY_UNARY(ceil, 1),
    COVEY_UNARY(sqrt, 16),
    COVEY_UNARY(cbrt, 100),
    COVEY_BINARY(pow, 200),
    COVEY_BINARY(hypot, 60),
    COVEY_UNARY(exp, 30),
    COVEY_UNARY(expm1, 100),
    COVEY_UNARY(log, 60),
    COVEY_UNARY(log2, 60),
    COVEY_UNARY(log10, 60),
    COVEY_UNARY(log1p, 60),
    COVEY_UNARY(sin, 30),
    COVEY_UNARY(cos, 30),
    COVEY_UNARY(tan, 80),
    COVEY_UNARY(asin, 80),
    COVEY_UNARY(acos, 80),
    COVEY_UNARY(atan, 100),
    COVEY_BINARY(atan2, 100),
    COVEY_UNARY(sinh, 120),
    COVEY_UNARY(cosh, 120),
    COVEY_UNARY(tanh, 120),
    COVEY_UNARY(asinh, 150),
    COVEY_UNARY(acosh, 150),
    COVEY_UNARY(atanh, 150),
    COVEY_UNARY(erf, 150),
    COVEY_UNARY(tgamma, 400),
    COVEY_UNARY(lgamma, 400),
};

#undef COVEY_VALUE
#undef COVEY_INFIX
#undef COVEY_UNARY
#undef COVEY_BINARY

}  // namespace

const Operation* find_operation(std::string_view name) {
  if (const auto* found = std::ranges::find(operators, name, &Operation::name); found != std::end(operators))
    return found;
  const auto* found = std::ranges::find(functions, name, &Operation::name);
  return found != std::end(functions) ? found : nullptr;
}

const Operation& operation(std::string_view name) {
  const Operation* found = find_operation(name);
  return found != nullptr ? *found : throw std::logic_error("there is no operation " + std::string(name));
}

const Operation* overridable_function(std::string_view name) {
  if (name == "gamma" || name == "tgamma") return &operation("tgamma");
  return name == "lgamma" ? &operation(name) : nullptr;
}

bool is_reserved_function(std::string_view name) {
  return contains(function_names(), name) && overridable_function(name) == nullptr;
}

const Names& function_names() {
  static const Names names = [] {
    Names all;
    for (const Operation& function : functions) all.emplace_back(function.name);
    return all;
  }();
  return names;
}

}  // namespace covey::equations
