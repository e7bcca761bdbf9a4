// The protocol of serve.py, for the peers written in C++.
#pragma once

#include <unistd.h>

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

class Peer {
 public:
  virtual ~Peer() = default;
  virtual std::string version() const = 0;
  virtual void set_tolerances(double /*rtol*/, double /*atol*/) {
    throw std::runtime_error("has no tolerances");
  }
  // Integrates from the inputs, which it leaves as they are, and waits for the end.
  virtual void integrate() = 0;
  // The planes of the final states, and for the oscillators the steps taken.
  virtual std::vector<double> results() const = 0;
};

// Zero where it is unknown. getrusage would not do: its peak starts from that of the parent process.
inline std::int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return 1024 * std::stoll(line.substr(line.find(':') + 1));
  }
  return 0;
}

using Load = std::unique_ptr<Peer> (*)(const nlohmann::json& request);

class Server {
 public:
  explicit Server(Load loader) : load_(loader) {}

  nlohmann::json answer(const nlohmann::json& request) {
    const auto op = request.at("op").get<std::string>();
    if (op == "load") return load(request);
    if (!peer_) throw std::runtime_error("nothing is loaded");
    if (op == "tolerances") return set_tolerances(request);
    if (op == "run") return run(request.at("repeats").get<int>());
    if (op == "results") return write_results(request.at("path").get<std::string>());
    throw std::invalid_argument("there is no op '" + op + "'");
  }

 private:
  nlohmann::json load(const nlohmann::json& request) {
    peer_ = load_(request);
    return {{"version", peer_->version()}, {"compile_seconds", nullptr}};
  }

  nlohmann::json set_tolerances(const nlohmann::json& request) {
    peer_->set_tolerances(request.at("rtol").get<double>(), request.at("atol").get<double>());
    return nlohmann::json::object();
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

  Load load_;
  std::unique_ptr<Peer> peer_;
  std::int64_t peak_at_start_ = peak_resident_bytes();
};

// Answers requests until the end of input, and returns the exit status.
inline int serve(Load load) noexcept try {
  std::FILE* answers = fdopen(dup(STDOUT_FILENO), "w");
  if (answers == nullptr || dup2(STDERR_FILENO, STDOUT_FILENO) < 0) return 1;  // libraries print banners
  Server server(load);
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
