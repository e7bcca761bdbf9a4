#include <fstream>
#include <iostream>

#include "card/contenders.hpp"
#include "commands/commands.hpp"
#include "machine/ceiling.hpp"
#include "machine/probes.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

/// Unlike getrusage's figure, this one does not carry over from the parent process. 0 if it is unknown.
std::int64_t peak_resident_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with("VmHWM:")) return 1024 * std::stoll(line.substr(line.find(':') + 1));
  }
  return 0;
}

class Server {
 public:
  Json answer(const Json& request) {
    const std::string op = request.at("op");
    if (op == "ready") return Json::object();
    if (op == "load") return load(request);
    if (!runner_) return {{"error", "nothing is loaded"}};
    if (op == "ceiling") return {{"ceiling", measure_ceiling(deck_, 5 * ceiling_seconds)}};
    return {{"seconds", time_runs(*runner_, plan_, request.at("repeats"))}};
  }

 private:
  /// Runs the contender once, to measure its memory and to give its checksum.
  Json load(const Json& request) {
    const LoadRequest contender = from_load_request(request);
    deck_ = contender.bench_case.read();
    const std::int64_t before = peak_resident_bytes();
    RunReport report;
    const std::optional<std::int64_t> on_device = device_bytes([&] {
      runner_ = make_batch_runner(deck_, compile_notice());
      runner_->fill(contender.share, deck_.values);
      plan_ = runner_->plan(contender.options).run;
      report = plan_({});
    });
    Json row{{"variant", name_of(report.variant)},
             {"policy", name_of(report.policy)},
             {"launches", report.launches},
             {"executed_steps", report.executed_steps},
             {"host_bytes", before > 0 ? Json(peak_resident_bytes() - before) : Json()},
             {"device_bytes", on_device ? Json(*on_device) : Json()}};
    row.update(shape_json(report.shape));
    row["checksum"] = checksum_text(runner_->summarize().checksum);
    runner_->fill(contender.share, deck_.values);
    runner_->bookmark();
    return row;
  }

  RunSpec deck_;
  std::unique_ptr<BatchRunner> runner_;
  BatchRunner::Run plan_;
};

}  // namespace

int serve(const Names& kokkos_options) {
  const Runtime runtime(kokkos_options);
  Server server;
  for (std::string line; std::getline(std::cin, line);) {
    std::cout << server.answer(Json::parse(line)).dump() << '\n' << std::flush;
  }
  return exit_done;
}

}  // namespace covey::app
