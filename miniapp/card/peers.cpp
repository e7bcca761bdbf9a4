#include "card/peers.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>

#include "card/accuracy.hpp"
#include "covey/detail/base/error.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

class PeerContender final : public CardContender {
 public:
  explicit PeerContender(const Names& command) : worker(command) { in_own_process = true; }

  double run(int repeats) override {
    const Json answer = worker.ask({{"op", "run"}, {"repeats", repeats}});
    const Json bytes = answer.value("host_bytes", Json());
    if (bytes.is_number() && !row.contains("host_bytes")) row["host_bytes"] = bytes;
    const double seconds = answer.at("seconds");
    if (!(seconds > 0)) throw std::runtime_error(fmt::format("it reported a time of {} s", seconds));
    return seconds;
  }

  Worker worker;
};

StatePlanes fetch_results(PeerContender& contender, const std::filesystem::path& path, std::size_t planes,
                          std::size_t samples) {
  std::filesystem::remove(path);
  contender.worker.ask({{"op", "results"}, {"path", path.string()}});
  std::ifstream file(path, std::ios::binary);
  StatePlanes results(planes, std::vector<double>(samples));
  for (std::vector<double>& plane : results) {
    file.read(reinterpret_cast<char*>(plane.data()), static_cast<std::streamsize>(samples * sizeof(double)));
  }
  if (!file) throw std::runtime_error("it wrote too few results");
  return results;
}

/// Peers round differently, so their states are held to a tolerance. Their counts must be exact.
void check_oscillators(const StatePlanes& theirs, const VerifiedCase& verified) {
  const HostSamples<double>& ours = verified.results;
  const std::size_t count = ours.steps.size();
  const double epsilon = verified.deck.precision == Precision::float32 ? FLT_EPSILON : DBL_EPSILON;
  for (std::size_t i = 0; i < count; ++i) {
    if (theirs[2][i] != ours.steps[i]) {
      throw std::runtime_error(
          fmt::format("sample {} took {} steps, not {}", i, theirs[2][i], ours.steps[i]));
    }
    const double error = std::abs(theirs[0][i] - ours.states[0][i]) +
                         std::abs(theirs[1][i] - ours.states[1][i]) / ours.parameters[0][i];
    if (!(error <= 8 * (ours.steps[i] + 4) * epsilon)) {
      throw std::runtime_error(
          fmt::format("the state of sample {} differs from covey's by {:.2g}", i, error));
    }
  }
}

Names list_peers(const std::string& program, const std::string& model) try {
  Worker lister({program, "list", model});
  Names names;
  while (const std::optional<std::string> name = lister.read_line()) names.push_back(*name);
  return names;
} catch (const std::runtime_error& error) {
  throw InputError(std::string("--peers: ") + error.what());
}

}  // namespace

Peers::Peers(const CardOptions& options, const Machine& machine)
    : program_(options.peer_program),
      threads_(this_build().on_cpu ? machine.threads
                                   : static_cast<int>(std::thread::hardware_concurrency())) {
  if (program_.empty()) return;
  Names known;
  for (const char* model : {"oscillator", "kepler", "robertson"}) {
    for (const std::string& name : list_peers(program_, model)) {
      known.push_back(name);
      if (options.peers.empty() || contains(options.peers, name)) names_[model].push_back(name);
    }
  }
  if (known.empty()) throw InputError("--peers: " + printable(program_) + " lists no peer");
  for (const std::string& name : options.peers) {
    if (!contains(known, name)) throw InputError(unknown_name("peer", name, known));
  }
  std::string pattern = std::filesystem::temp_directory_path() / "covey-peers-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw InputError("cannot make the folder " + printable(pattern));
  folder_ = pattern;
}

Peers::~Peers() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

Json Peers::audition(const VerifiedCase& cap) {
  Json entries = Json::array();
  write_inputs(cap);
  for (const std::string& name : std::exchange(names_[cap.deck.model], {})) {
    warn("checking peer " + printable(name));
    Json entry{{"name", name}};
    try {
      const Json cold = start(name, cap)->row;
      const Json warm = start(name, cap)->row;
      entry.update({{"version", cold["version"]},
                    {"cold_compile_seconds", cold["compile_seconds"]},
                    {"warm_compile_seconds", warm["compile_seconds"]}});
      names_[cap.deck.model].push_back(name);
    } catch (const std::exception& error) {
      entry["absent"] = error.what();
    }
    entries.push_back(entry);
  }
  return entries;
}

std::vector<std::unique_ptr<CardContender>> Peers::contenders_for(const VerifiedCase& verified,
                                                                  Json& absent) const {
  std::vector<std::unique_ptr<CardContender>> contenders;
  if (!names_.contains(verified.deck.model)) return contenders;
  write_inputs(verified);
  for (const std::string& name : names_.at(verified.deck.model)) {
    try {
      contenders.push_back(start(name, verified));
    } catch (const std::exception& error) {
      absent.push_back({{"arm", name}, {"reason", error.what()}});
    }
  }
  return contenders;
}

void Peers::write_inputs(const VerifiedCase& verified) const {
  if (program_.empty()) return;
  const HostSamples<double>& inputs = verified.inputs;
  StatePlanes planes = inputs.states;
  planes.insert(planes.end(), inputs.parameters.begin(), inputs.parameters.end());
  if (!verified.deck.method.is_adaptive())
    planes.emplace_back(inputs.requested_steps.begin(), inputs.requested_steps.end());
  std::ofstream file(folder_ / "inputs", std::ios::binary);
  for (const std::vector<double>& plane : planes) {
    file.write(reinterpret_cast<const char*>(plane.data()),
               static_cast<std::streamsize>(plane.size() * sizeof(double)));
  }
  if (!file.flush())
    throw std::runtime_error("cannot write the peers' inputs in " + printable(folder_.string()));
}

std::unique_ptr<CardContender> Peers::start(const std::string& name, const VerifiedCase& verified) const {
  const RunSpec& deck = verified.deck;
  const std::filesystem::path cache = folder_ / fmt::format("cache-{:x}", std::hash<std::string>{}(name));
  const std::filesystem::path results = folder_ / "results";
  std::filesystem::create_directory(cache);

  auto contender = std::make_unique<PeerContender>(Names{program_, "serve", name});
  Json load{{"op", "load"},
            {"problem", deck.model},
            {"inputs", (folder_ / "inputs").string()},
            {"samples", deck.samples.size},
            {"precision", name_of(deck.precision)},
            {"dt", deck.method.dt},
            {"max_steps", deck.method.max_steps},
            {"threads", threads_},
            {"gpu", !this_build().on_cpu},
            {"cache", cache.string()}};
  if (deck.method.is_adaptive()) {
    load.update({{"t_end", std::get<Constant>(deck.values.at("t_end")).value},
                 {"rtol", deck.method.rtol},
                 {"atol", deck.method.atol}});
  }
  const Json loaded = contender->worker.ask(load);
  contender->row = {{"arm", name},
                    {"peer", true},
                    {"version", loaded.value("version", "")},
                    {"compile_seconds", loaded.value("compile_seconds", Json())}};
  const auto run_and_fetch = [&](std::size_t planes) {
    const double seconds = contender->run(1);
    contender->row["checked_run_seconds"] = seconds;
    return fetch_results(*contender, results, planes, deck.samples.size);
  };
  if (!deck.method.is_adaptive()) {
    check_oscillators(run_and_fetch(3), verified);
    return contender;
  }
  double error = 0;
  const Solver matched = matching_tolerances(verified, [&](const Solver& trial) {
    contender->worker.ask({{"op", "tolerances"}, {"rtol", trial.rtol}, {"atol", trial.atol}});
    return error = largest_error(verified, run_and_fetch(verified.true_states.size()));
  });
  contender->row.update(accuracy_fields(matched, error));
  return contender;
}

}  // namespace covey::app
