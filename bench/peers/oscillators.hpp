// The damped oscillators, for the peers written in C++.
#pragma once

#include <algorithm>

#include "serve.hpp"

namespace covey::peers {

// x' = v, v' = a x + b v, for `steps` steps of each sample.
template <class Real>
struct Problem {
  std::vector<Real> x, v;
  std::vector<Real> a;     // -omega^2
  std::vector<Real> b;     // -2 zeta omega
  std::vector<int> steps;  // already capped
  double dt = 0;
  int threads = 1;
  bool gpu = false;
};

template <class Real>
Problem<Real> read_problem(const nlohmann::json& request) {
  const auto samples = request.at("samples").get<std::size_t>();
  const auto max_steps = request.at("max_steps").get<double>();
  std::ifstream file(request.at("inputs").get<std::string>(), std::ios::binary);
  const auto next = [&] {
    double value = 0;
    if (!file.read(reinterpret_cast<char*>(&value), sizeof value)) {
      throw std::runtime_error("the inputs do not hold " + std::to_string(samples) + " samples");
    }
    return value;
  };

  Problem<Real> problem;
  for (auto* plane : {&problem.x, &problem.v, &problem.a, &problem.b}) {
    plane->resize(samples);
    for (Real& value : *plane) value = static_cast<Real>(next());
  }
  problem.steps.resize(samples);
  for (std::size_t i = 0; i < samples; ++i) {
    problem.b[i] *= -2 * problem.a[i];
    problem.a[i] *= -problem.a[i];
    problem.steps[i] = static_cast<int>(std::min(next(), max_steps));
  }
  problem.dt = request.at("dt").get<double>();
  problem.threads = request.at("threads").get<int>();
  problem.gpu = request.value("gpu", false);
  if (problem.threads < 1) throw std::invalid_argument("threads must be positive");
  return problem;
}

template <template <class> class Integrator>
std::unique_ptr<Peer> load_oscillators(const nlohmann::json& request) {
  const auto precision = request.at("precision").get<std::string>();
  if (precision == "float64") return std::make_unique<Integrator<double>>(read_problem<double>(request));
  if (precision == "float32") return std::make_unique<Integrator<float>>(read_problem<float>(request));
  throw std::invalid_argument("there is no precision '" + precision + "'");
}

}  // namespace covey::peers
