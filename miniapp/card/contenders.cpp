#include "card/contenders.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "card/coupled_reference.hpp"
#include "cluster/job.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "machine/probes.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

Names serve_command(const Names& kokkos_options, bool one_thread) {
  Names command{std::filesystem::read_symlink("/proc/self/exe"), "serve"};
  command.insert(command.end(), kokkos_options.begin(), kokkos_options.end());
  if (one_thread) command.emplace_back("--kokkos-num-threads=1");
  return command;
}

bool is_graph(Variant variant) { return variant == Variant::graph || variant == Variant::graph_while; }

/// The least traffic that a structure allows: each launch that advances a sample reads and writes it once.
Json bytes_moved(const VerifiedCase& verified, const LoopOptions& options, const RunReport& report) {
  std::int64_t budget = INT32_MAX;
  if (report.variant == Variant::per_step || is_graph(report.variant)) budget = 1;
  if (report.variant == Variant::fused || report.variant == Variant::compacted ||
      report.variant == Variant::reordered) {
    budget = options.steps_per_launch;
  }
  if (budget == LoopOptions::adaptive || verified.deck.method.is_adaptive()) return nullptr;
  std::int64_t visits = 0;
  for (const std::int32_t steps : verified.results.steps) {
    visits += report.variant == Variant::masked ? report.launches : (steps + budget - 1) / budget;
  }
  const Layout& layout = verified.deck.layout;
  const std::int64_t real_bytes = bytes_of(verified.deck.precision);
  constexpr int count_bytes = 13;  // the request, the status, and the count both ways
  return world().sum(visits) *
         ((2 * std::ssize(layout.states) + std::ssize(layout.parameters)) * real_bytes + count_bytes);
}

/// Turns a worker's figures for one rank's share into those of the whole.
void total_over_ranks(const VerifiedCase& verified, Json& row) {
  for (const char* field : {"host_bytes", "device_bytes"}) {
    if (!world().any(row[field].is_null())) row[field] = world().sum(row[field].get<std::int64_t>());
  }
  row["launches"] = world().fold(row["launches"].get<std::int64_t>(), std::ranges::max);
  const RunReport all{.sample_steps = verified.summary.sample_steps,
                      .executed_steps = world().sum(row["executed_steps"].get<std::int64_t>())};
  row["slot_fill"] = all.slot_fill();
  row.erase("executed_steps");
}

class InProcess final : public CardContender {
 public:
  InProcess(BatchRunner& runner, BatchRunner::Run plan) : runner_(runner), plan_(std::move(plan)) {}
  double run(int repeats) override { return time_runs(runner_, plan_, repeats); }

 private:
  BatchRunner& runner_;
  BatchRunner::Run plan_;
};

class InWorker final : public CardContender {
 public:
  explicit InWorker(std::unique_ptr<Worker> worker) : worker_(std::move(worker)) { in_own_process = true; }
  double run(int repeats) override {
    return worker_->ask({{"op", "run"}, {"repeats", repeats}}).at("seconds");
  }

 private:
  std::unique_ptr<Worker> worker_;
};

/// The slowest rank's time inside kernels, in each of a few runs, or in one if that takes longer than
/// `time_limit`. It is empty under a profiling tool.
std::vector<double> kernel_timings(BatchRunner& runner, const BatchRunner::Run& plan, double time_limit) {
  constexpr int runs = 3;
  std::vector<double> timings;
  for (int run = 0; run < runs; ++run) {
    runner.rewind();
    const std::optional<double> own = kernel_seconds([&] { plan({}); });
    const double slowest = world().max(own.value_or(0));
    if (own) timings.push_back(slowest);
    if (slowest > time_limit) break;
  }
  return timings;
}

}  // namespace

VerifiedCase::VerifiedCase(RunSpec case_deck)
    : deck(std::move(case_deck)),
      share(deck.round(deck.samples.first, deck.samples.end()).share(world().rank())),
      runner(make_batch_runner(deck, compile_notice())) {
  runner->fill(share, deck.values);
  runner->bookmark();
  inputs = runner->copy();
  runner->plan({}).run({});
  const std::optional<Verdict> verdict = runner->verify();
  if (verdict && !verdict->passed())
    throw std::runtime_error("verification failed: " + verdict->first_failure);
  is_verified = world().any(verdict && verdict->checked > 0);
  results = runner->copy();
  if (deck.method.linear && largest_coupled_error(deck.layout, deck.method.dt, inputs, results) > 1e-11)
    throw std::runtime_error("verification failed: the one-step matrix does not agree with plain RK4");
  own_checksum = runner->summarize().checksum;
  summary = world().sum_for_root(runner->summarize());
}

double time_runs(BatchRunner& runner, const BatchRunner::Run& run, int repeats) {
  double seconds = 0;
  world().barrier();
  for (int repeat = 0; repeat < repeats; ++repeat) {
    runner.rewind();
    seconds += run({}).seconds;
  }
  return world().max(seconds) / repeats;
}

RunReport check_contender(VerifiedCase& verified, const BatchRunner::Run& run, const std::string& name) {
  verified.runner->rewind();
  const RunReport report = run({});
  if (verified.runner->summarize().checksum != verified.own_checksum) {
    throw std::runtime_error(
        fmt::format("{} gave other bits than the verified run of {}", name, verified.deck.name));
  }
  return report;
}

std::unique_ptr<CardContender> make_covey_contender(VerifiedCase& verified, const Case& bench_case,
                                                    const ContenderSpec& spec, const CardOptions& options) {
  auto worker = std::make_unique<Worker>(serve_command(options.kokkos_options, spec.one_thread));
  Json row{{"arm", spec.name}, {"peer", false}};
  row.update(worker->ask(load_request(bench_case, verified.share, spec.options)));
  if (row["checksum"] != checksum_text(verified.own_checksum)) {
    throw std::runtime_error(spec.name + " gave other bits in a process of its own");
  }
  row.erase("checksum");
  total_over_ranks(verified, row);

  std::unique_ptr<CardContender> contender;
  if (spec.one_thread) {
    row.update(worker->ask({{"op", "ceiling"}}));
    contender = std::make_unique<InWorker>(std::move(worker));
  } else {
    worker.reset();
    const BatchRunner::Run plan = verified.runner->plan(spec.options).run;
    const RunReport report = check_contender(verified, plan, spec.name);
    row["bytes_moved"] = bytes_moved(verified, spec.options, report);
    // Tools do not see the nodes of a graph.
    if (!is_graph(report.variant))
      row["kernel_timings"] = kernel_timings(*verified.runner, plan, options.method.time_limit);
    contender = std::make_unique<InProcess>(*verified.runner, plan);
  }
  contender->row = std::move(row);
  return contender;
}

double measure_startup(const Names& kokkos_options) {
  const Stopwatch stopwatch;
  Worker worker(serve_command(kokkos_options, false));
  worker.ask({{"op", "ready"}});
  return stopwatch.seconds();
}

Json load_request(const Case& bench_case, const Batch& share, const LoopOptions& options) {
  return {{"op", "load"},
          {"deck", bench_case.deck},
          {"samples", bench_case.samples},
          {"share", {share.first, share.size, share.stripe, share.gap}},
          {"precision", bench_case.precision},
          {"variant", options.variant},
          {"policy", options.policy},
          {"steps_per_launch", options.steps_per_launch},
          {"compact_every", options.compact_every},
          {"launches_per_graph", options.launches_per_graph}};
}

LoadRequest from_load_request(const Json& request) {
  const Json& share = request.at("share");
  return {{CardSection::main, request.at("deck"), request.at("samples"), request.at("precision"), {}},
          {share.at(0), share.at(1), share.at(2), share.at(3)},
          {request.at("variant"), request.at("policy"), request.at("steps_per_launch"),
           request.at("compact_every"), request.at("launches_per_graph")}};
}

}  // namespace covey::app
