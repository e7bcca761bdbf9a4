#include "card/peers.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <thread>
#include <utility>

#include "covey/base/error.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

class PeerArm final : public Arm {
 public:
  explicit PeerArm(const Names& command) : worker(command) { in_own_process = true; }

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

/// Peers round differently, so their states are held to a tolerance. Their counts must be exact.
void check_results(const std::filesystem::path& path, const Course& course) {
  const HostSamples<double>& ours = course.results;
  const std::size_t count = ours.steps.size();
  std::vector<double> theirs(3 * count);
  std::ifstream file(path, std::ios::binary);
  file.read(reinterpret_cast<char*>(theirs.data()),
            static_cast<std::streamsize>(theirs.size() * sizeof(double)));
  if (!file) throw std::runtime_error("it wrote too few results");
  const double epsilon = course.deck.precision == Precision::float32 ? FLT_EPSILON : DBL_EPSILON;
  for (std::size_t i = 0; i < count; ++i) {
    if (theirs[2 * count + i] != ours.steps[i]) {
      throw std::runtime_error(
          fmt::format("sample {} took {} steps, not {}", i, theirs[2 * count + i], ours.steps[i]));
    }
    const double error = std::abs(theirs[i] - ours.states[0][i]) +
                         std::abs(theirs[count + i] - ours.states[1][i]) / ours.parameters[0][i];
    if (!(error <= 8 * (ours.steps[i] + 4) * epsilon)) {
      throw std::runtime_error(
          fmt::format("the state of sample {} differs from covey's by {:.2g}", i, error));
    }
  }
}

Names list_peers(const std::string& program) try {
  Worker lister({program, "list"});
  Names names;
  while (const std::optional<std::string> name = lister.read_line()) names.push_back(*name);
  if (names.empty()) throw std::runtime_error(printable(program) + " lists no peer");
  return names;
} catch (const std::runtime_error& error) {
  throw InputError(std::string("--peers: ") + error.what());
}

}  // namespace

Peers::Peers(const CardOptions& options, const Machine& machine)
    : program_(options.peer_program),
      names_(options.peers),
      threads_(this_build().on_cpu ? machine.threads
                                   : static_cast<int>(std::thread::hardware_concurrency())) {
  if (program_.empty()) return;
  const Names known = list_peers(program_);
  for (const std::string& name : names_) {
    if (!contains(known, name)) throw InputError(unknown_name("peer", name, known));
  }
  if (names_.empty()) names_ = known;
  std::string pattern = std::filesystem::temp_directory_path() / "covey-peers-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw InputError("cannot make the folder " + printable(pattern));
  folder_ = pattern;
}

Peers::~Peers() {
  std::error_code ignored;
  if (!folder_.empty()) std::filesystem::remove_all(folder_, ignored);
}

Json Peers::audition(const Course& cap) {
  Json entries = Json::array();
  write_inputs(cap);
  for (const std::string& name : std::exchange(names_, {})) {
    warn("checking peer " + printable(name));
    Json entry{{"name", name}};
    try {
      const Json cold = start(name, cap)->row;
      const Json warm = start(name, cap)->row;
      entry.update({{"version", cold["version"]},
                    {"cold_compile_seconds", cold["compile_seconds"]},
                    {"warm_compile_seconds", warm["compile_seconds"]}});
      names_.push_back(name);
    } catch (const std::exception& error) {
      entry["absent"] = error.what();
    }
    entries.push_back(entry);
  }
  return entries;
}

std::vector<std::unique_ptr<Arm>> Peers::arms_for(const Course& course, Json& absent) const {
  std::vector<std::unique_ptr<Arm>> arms;
  write_inputs(course);
  for (const std::string& name : names_) {
    try {
      arms.push_back(start(name, course));
    } catch (const std::exception& error) {
      absent.push_back({{"arm", name}, {"reason", error.what()}});
    }
  }
  return arms;
}

void Peers::write_inputs(const Course& course) const {
  if (names_.empty()) return;
  const HostSamples<double>& inputs = course.inputs;
  const std::vector<double> steps(inputs.requested_steps.begin(), inputs.requested_steps.end());
  std::ofstream file(folder_ / "inputs", std::ios::binary);
  for (const auto* plane :
       {&inputs.states[0], &inputs.states[1], &inputs.parameters[0], &inputs.parameters[1], &steps}) {
    file.write(reinterpret_cast<const char*>(plane->data()),
               static_cast<std::streamsize>(plane->size() * sizeof(double)));
  }
  if (!file.flush())
    throw std::runtime_error("cannot write the peers' inputs in " + printable(folder_.string()));
}

std::unique_ptr<Arm> Peers::start(const std::string& name, const Course& course) const {
  const Deck& deck = course.deck;
  const std::filesystem::path cache = folder_ / fmt::format("cache-{:x}", std::hash<std::string>{}(name));
  const std::filesystem::path results = folder_ / "results";
  std::filesystem::create_directory(cache);
  std::filesystem::remove(results);

  auto arm = std::make_unique<PeerArm>(Names{program_, "serve", name});
  const Json loaded = arm->worker.ask({{"op", "load"},
                                       {"inputs", (folder_ / "inputs").string()},
                                       {"samples", deck.samples.size},
                                       {"precision", name_of(deck.precision)},
                                       {"dt", deck.method.dt},
                                       {"max_steps", deck.method.max_steps},
                                       {"threads", threads_},
                                       {"gpu", !this_build().on_cpu},
                                       {"cache", cache.string()}});
  arm->row = {{"arm", name},
              {"peer", true},
              {"version", loaded.value("version", "")},
              {"compile_seconds", loaded.value("compile_seconds", Json())}};
  const double seconds = arm->run(1);
  arm->row["checked_run_seconds"] = seconds;
  arm->worker.ask({{"op", "results"}, {"path", results.string()}});
  check_results(results, course);
  return arm;
}

}  // namespace covey::app
