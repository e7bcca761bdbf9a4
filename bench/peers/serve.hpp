// The protocol of serve.py, for the peers written in C++.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iostream>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <vector>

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

class Peer {
 public:
  virtual ~Peer() = default;
  // Integrates from the inputs, which it leaves as they are, and waits for the end.
  virtual void integrate() = 0;
  // The planes x, v and steps taken.
  virtual std::vector<double> results() const = 0;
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

// Zero where it is unknown. getrusage would not do: its peak starts from that of the parent process.
inline std::int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return 1024 * std::stoll(line.substr(line.find(':') + 1));
  }
  return 0;
}

template <template <class> class Integrator>
class Server {
 public:
  nlohmann::json answer(const nlohmann::json& request) {
    const auto op = request.at("op").get<std::string>();
    if (op == "load") return load(request);
    if (!peer_) throw std::runtime_error("nothing is loaded");
    if (op == "run") return run(request.at("repeats").get<int>());
    if (op == "results") return write_results(request.at("path").get<std::string>());
    throw std::invalid_argument("there is no op '" + op + "'");
  }

 private:
  nlohmann::json load(const nlohmann::json& request) {
    const auto precision = request.at("precision").get<std::string>();
    if (precision == "float64") {
      peer_ = std::make_unique<Integrator<double>>(read_problem<double>(request));
    } else if (precision == "float32") {
      peer_ = std::make_unique<Integrator<float>>(read_problem<float>(request));
    } else {
      throw std::invalid_argument("there is no precision '" + precision + "'");
    }
    return {{"version", Integrator<double>::version()}, {"compile_seconds", nullptr}};
  }

  nlohmann::json run(int repeats) {
    if (repeats < 1) throw std::invalid_argument("repeats must be positive, not " + std::to_string(repeats));
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < repeats; ++i) peer_->integrate();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    nlohmann::json reply{{"seconds", elapsed.count() / repeats}, {"host_bytes", nullptr}};
    if (peak_at_start_ > 0) reply["host_bytes"] = peak_resident_bytes() - peak_at_start_;
    return reply;
  }

  nlohmann::json write_results(const std::string& path) const {
    const std::vector<double> planes = peer_->results();
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(planes.data()),
               static_cast<std::streamsize>(planes.size() * sizeof(double)));
    if (!file.flush()) throw std::runtime_error("cannot write " + path);
    return nlohmann::json::object();
  }

  std::unique_ptr<Peer> peer_;
  std::int64_t peak_at_start_ = peak_resident_bytes();
};

// Answers requests until the end of input, and returns the exit status.
template <template <class> class Integrator>
int serve() noexcept try {
  std::FILE* answers = fdopen(dup(STDOUT_FILENO), "w");
  if (answers == nullptr || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return 1;  // libraries print banners
  Server<Integrator> server;
  for (std::string line; std::getline(std::cin, line);) {
    nlohmann::json answer;
    try {
      answer = server.answer(nlohmann::json::parse(line));
    } catch (const std::exception& error) {
      answer = {{"error", error.what()}};
    }
    const std::string text = answer.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    std::fprintf(answers, "%s\n", text.c_str());
    std::fflush(answers);
  }
  return std::fclose(answers) == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace covey::peers
