// What the adaptive peers written in C++ share: their samples, their tolerances and their results.
#pragma once

#include <omp.h>

#include <array>

#include "serve.hpp"

namespace covey::peers {

// Every sample runs from t = 0 to t_end, in float64, on a CPU.
template <std::size_t States, std::size_t Parameters>
class AdaptivePeer : public Peer {
 public:
  using State = std::array<double, States>;
  using Constants = std::array<double, Parameters>;

  AdaptivePeer(const nlohmann::json& request, const std::string& problem)
      : samples(request.at("samples").get<std::size_t>()),
        t_end(request.at("t_end").get<double>()),
        max_steps(request.at("max_steps").get<long>()),
        threads(request.at("threads").get<int>()) {
    if (request.at("problem") != problem) throw std::invalid_argument("solves only " + problem);
    if (request.at("precision") != "float64") throw std::invalid_argument("runs only in float64");
    if (request.value("gpu", false)) throw std::runtime_error("does not run on a GPU");
    if (threads < 1) throw std::invalid_argument("threads must be positive");
    if (omp_get_num_procs() < threads) throw std::runtime_error("has fewer CPUs than threads");
    set_tolerances(request.at("rtol").get<double>(), request.at("atol").get<double>());

    std::ifstream file(request.at("inputs").get<std::string>(), std::ios::binary);
    inputs_.resize((States + Parameters) * samples);
    const auto bytes = static_cast<std::streamsize>(inputs_.size() * sizeof(double));
    if (!file.read(reinterpret_cast<char*>(inputs_.data()), bytes)) {
      throw std::runtime_error("the inputs do not hold " + std::to_string(samples) + " samples");
    }
    outputs_.resize(States * samples);
  }

  void set_tolerances(double relative, double absolute) final {
    if (relative <= 0 || absolute <= 0) throw std::invalid_argument("rtol and atol must be positive");
    rtol = relative;
    atol = absolute;
  }

  std::vector<double> results() const final { return outputs_; }

 protected:
  State initial_state(std::size_t sample) const { return gather<States>(0, sample); }
  Constants parameters(std::size_t sample) const { return gather<Parameters>(States, sample); }

  void store(std::size_t sample, const State& y) {
    for (std::size_t k = 0; k < States; ++k) outputs_[k * samples + sample] = y[k];
  }

  std::size_t samples;
  double t_end, rtol = 0, atol = 0;
  long max_steps;
  int threads;

 private:
  template <std::size_t Count>
  std::array<double, Count> gather(std::size_t first_plane, std::size_t sample) const {
    std::array<double, Count> values;
    for (std::size_t k = 0; k < Count; ++k) values[k] = inputs_[(first_plane + k) * samples + sample];
    return values;
  }

  std::vector<double> inputs_, outputs_;
};

template <class Integrator>
std::unique_ptr<Peer> load_adaptive(const nlohmann::json& request) {
  return std::make_unique<Integrator>(request);
}

}  // namespace covey::peers
