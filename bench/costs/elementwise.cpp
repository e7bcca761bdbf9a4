#include "operations.hpp"
#include "suite.hpp"

namespace covey::costs {
namespace {

/// An operation's value and its derivatives by each argument, by plain formulas in double.
using Truth = std::array<double, 3> (*)(double a, double b);

template <std::size_t N, class Function>
void time_elementwise(benchmark::State& state, std::size_t length, bool is_backward, Truth truth) {
  const std::array values{random_floats(length, 1), random_floats(length, 2)};
  const Floats weights = random_floats(length, 3);
  const auto truth_at = [&](std::size_t i) { return truth(values[0][i], values[1][i]); };
  std::array<Plane<float>, N> inputs;
  std::array<Plane<float>, N> outputs;
  for (std::size_t k = 0; k < N; ++k) {
    inputs[k] = on_device(values[k]);
    outputs[k] = on_device(weights);
  }
  const Plane<float> given_weights = on_device(weights);
  const Space space;
  const auto work = [&] {
    if (is_backward) {
      arrays::apply_backward(space, Function{}, inputs, given_weights, outputs);
    } else {
      arrays::apply(space, Function{}, inputs, outputs[0]);
    }
    space.fence();
  };
  check_and_time(state, work, [&] {
    if (!is_backward) return matches(outputs[0], [&](std::size_t i) { return truth_at(i)[0]; });
    bool is_right = true;
    for (std::size_t k = 0; k < N; ++k)
      is_right =
          is_right && matches(outputs[k], [&](std::size_t i) { return weights[i] * truth_at(i)[1 + k]; });
    return is_right;
  });
}

template <std::size_t N, class Function>
void add_operation(const std::string& name, Truth truth) {
  for (const bool is_backward : {false, true}) {
    for (const std::int64_t side : {128, 256, 1024}) {
      add_row("elementwise/" + name + (is_backward ? "-backward" : ""), side, "covey/c++",
              [=](benchmark::State& state) {
                time_elementwise<N, Function>(state, side * side, is_backward, truth);
              });
    }
  }
}

}  // namespace

void add_elementwise_rows() {
  using Three = std::array<double, 3>;
  add_operation<2, Add>("add", [](double a, double b) { return Three{a + b, 1, 1}; });
  add_operation<2, Sub>("sub", [](double a, double b) { return Three{a - b, 1, -1}; });
  add_operation<2, Mul>("mul", [](double a, double b) { return Three{a * b, b, a}; });
  add_operation<2, Div>("div", [](double a, double b) { return Three{a / b, 1 / b, -a / (b * b)}; });
  add_operation<1, Abs>("abs", [](double a, double) { return Three{std::abs(a), std::copysign(1, a)}; });
  add_operation<1, Sin>("sin", [](double a, double) { return Three{std::sin(a), std::cos(a)}; });
  add_operation<1, Cos>("cos", [](double a, double) { return Three{std::cos(a), -std::sin(a)}; });
}

}  // namespace covey::costs
