#include "card/measure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>
#include <utility>

#include "card/accuracy.hpp"
#include "card/flame_contender.hpp"
#include "cluster/job.hpp"
#include "machine/ceiling.hpp"
#include "machine/contention.hpp"
#include "output/console.hpp"
#include "problems/builtin_decks.hpp"

namespace covey::app {
namespace {

struct Entry {
  std::unique_ptr<CardContender> contender;
  int repeats = 1;
  bool timed_once = false;
  std::vector<double> seconds;
  std::string failure;

  /// A peer that dies is listed as absent. covey's own failure ends the card.
  template <class Step>
  void attempt(Step step) {
    if (!failure.empty()) return;
    try {
      step();
    } catch (const std::exception& error) {
      if (contender->row["peer"] == false) throw;
      failure = error.what();
    }
  }
};

/// The run that checked the contender was its first warm-up, and this is the second.
void warm_up(Entry& entry, const TimingMethod& method) {
  const double checked = entry.contender->row.value("checked_run_seconds", 0.0);
  double seconds = checked > method.time_limit ? checked : entry.contender->run(1);
  entry.timed_once = seconds > method.time_limit;
  if (entry.timed_once) entry.seconds.push_back(seconds);
  if (seconds < method.shortest_run / 100)
    seconds = entry.contender->run(10);  // one such run is too rough a guide
  entry.repeats = static_cast<int>(std::clamp(std::ceil(method.shortest_run / seconds), 1.0, 1e6));
}

/// What the machine did while a case was timed.
struct Conditions {
  double ceiling;
  double waiting_share;  ///< of the rank whose threads waited most for their cores
};

/// Times the contenders in turn, so that a slow spell of a shared machine falls on all alike.
Conditions time_in_turn(std::vector<Entry>& entries, const RunSpec& deck, const Bench& bench) {
  const TimingMethod& method = bench.options.method;
  for (Entry& entry : entries) entry.attempt([&] { warm_up(entry, method); });
  bench.gpu.cool_down();
  double ceiling = measure_ceiling(deck, method.ramp_seconds);
  bool elsewhere = false;
  Contention contention;
  for (int round = 0; round < TimingMethod::timed_runs; ++round) {
    for (Entry& entry : entries) {
      if (entry.timed_once) continue;
      // The idle threads of one process spin for a while, and would slow the next.
      if (std::exchange(elsewhere, entry.contender->in_own_process) || elsewhere) {
        std::this_thread::sleep_for(std::chrono::duration<double>(method.shortest_run / 4));
      }
      const Contention before = Contention::so_far();
      entry.attempt([&] { entry.seconds.push_back(entry.contender->run(entry.repeats)); });
      if (!elsewhere) contention.add_since(before);
      if (round == TimingMethod::timed_runs / 2) {
        if (const std::optional<double> clock = bench.gpu.clock_mhz())
          entry.contender->row["clock_mhz"] = *clock;
      }
    }
    ceiling = std::max(ceiling, measure_ceiling(deck, method.ramp_seconds / 10));
  }
  return {ceiling, world().max(contention.waiting_share())};
}

/// Without the fastest and the slowest.
double trimmed_mean(std::vector<double> seconds) {
  std::ranges::sort(seconds);
  const std::ptrdiff_t trim = seconds.size() > 2 ? 1 : 0;
  return std::accumulate(seconds.begin() + trim, seconds.end() - trim, 0.0) /
         static_cast<double>(std::ssize(seconds) - 2 * trim);
}

Json ratio(const Json& amount, double unit) {
  return amount.is_number() ? Json(amount.get<double>() / unit) : Json();
}

/// The contender's own fields, with null for those that it lacks, and its times.
Json timed_row(const Entry& entry) {
  Json row = entry.contender->row;
  for (const char* field : {"variant", "policy", "launches", "slot_fill", "kernel_seconds", "bytes_moved",
                            "host_bytes", "device_bytes", "clock_mhz"}) {
    if (!row.contains(field)) row[field] = nullptr;
  }
  row.erase("checked_run_seconds");
  if (const Json timings = row.value("kernel_timings", Json()); !timings.empty())
    row["kernel_seconds"] = trimmed_mean(timings);
  const double seconds = trimmed_mean(entry.seconds);
  const auto [fastest, slowest] = std::ranges::minmax(entry.seconds);
  row.update({{"seconds", seconds},
              {"timings", entry.seconds},
              {"spread", entry.seconds.size() > 1 ? Json((slowest - fastest) / seconds) : Json()},
              {"repeats", entry.repeats}});
  return row;
}

Json finished_row(const Entry& entry, const VerifiedCase& verified, const Json& bench_case,
                  double bandwidth) {
  Json row = timed_row(entry);
  const RunSpec& deck = verified.deck;
  const double seconds = row["seconds"];
  const double rate = static_cast<double>(verified.summary.sample_steps) / seconds;
  const double ceiling = row.value("ceiling", bench_case["ceiling"].get<double>());
  const double peak_flops = 2 * ceiling * step_instructions(deck);
  // Such a peer's rate is covey's steps over its time: good for comparing, and no count of its own work.
  const bool takes_other_steps = row["peer"] == true && deck.method.is_adaptive();
  const std::optional<int> step_flops = useful_flops(deck);
  const Json flops = takes_other_steps || !step_flops ? Json() : Json(rate * *step_flops);
  const Json traffic = ratio(row["bytes_moved"], seconds);
  const double minimum_bytes = bench_case["minimum_bytes"];
  row.update({{"end_to_end_seconds", row["peer"] == true && !this_build().on_cpu
                                         ? Json()
                                         : Json(seconds + bench_case["transfer_seconds"].get<double>())},
              {"sample_steps_per_second", rate},
              {"figure_of_merit", verified.is_verified && row["peer"] == false ? Json(rate) : Json()},
              {"share_of_ceiling", takes_other_steps ? Json() : Json(rate / ceiling)},
              {"flops_per_second", flops},
              {"share_of_peak", ratio(flops, peak_flops)},
              {"bytes_per_second", traffic},
              {"share_of_bandwidth", ratio(traffic, bandwidth)},
              {"host_memory_multiple", ratio(row["host_bytes"], minimum_bytes)},
              {"device_memory_multiple", ratio(row["device_bytes"], minimum_bytes)}});
  return row;
}

/// Over the faster of its policies.
void add_speedups_over_plain(Json& rows) {
  double plain_rate = 0;
  for (const Json& row : rows) {
    if (row["peer"] == false && row["variant"] == name_of(Variant::plain))
      plain_rate = std::max(plain_rate, row["sample_steps_per_second"].get<double>());
  }
  for (Json& row : rows)
    row["speedup_over_plain"] = plain_rate > 0 ? ratio(row["sample_steps_per_second"], plain_rate) : Json();
}

/// The states, the parameters and one count.
std::int64_t minimum_bytes(const RunSpec& deck) {
  const std::int64_t values = std::ssize(deck.layout.states) + std::ssize(deck.layout.parameters);
  return deck.samples.size * (values * bytes_of(deck.precision) + 4);
}

Json case_heading(const Case& bench_case, std::int64_t sample_steps, std::uint64_t checksum) {
  return {{"section", section_names[static_cast<std::size_t>(bench_case.section)]},
          {"configuration", bench_case.deck},
          {"samples", bench_case.samples},
          {"precision", name_of(bench_case.precision)},
          {"sample_steps", sample_steps},
          {"checksum", checksum_text(checksum)}};
}

/// The flame has no ceiling, and no count of its FLOP or bytes.
Json measure_flame(const Case& bench_case, const Bench& bench) {
  std::optional<flame::Benchmark> verified;
  std::vector<Entry> entries;
  for (const ContenderSpec& spec : bench_case.contenders)
    entries.emplace_back().contender = make_flame_contender(bench_case, spec, verified);
  if (!verified) throw std::logic_error("a case has no contender");
  // Any model's ceiling serves to raise the clocks.
  const Conditions conditions = time_in_turn(entries, read_builtin_deck("spread1000"), bench);
  Json rows = Json::array();
  for (const Entry& entry : entries) {
    Json row = timed_row(entry);
    const double seconds = row["seconds"];
    row.update({{"sample_steps_per_second", static_cast<double>(verified->total.steps) / seconds},
                {"figure_of_merit", verified->problem.cell_steps() / seconds}});
    for (const char* field :
         {"end_to_end_seconds", "share_of_ceiling", "flops_per_second", "share_of_peak", "bytes_per_second",
          "share_of_bandwidth", "host_memory_multiple", "device_memory_multiple"})
      row[field] = nullptr;
    rows.push_back(std::move(row));
  }
  add_speedups_over_plain(rows);
  Json json = case_heading(bench_case, verified->total.steps, verified->survey.checksum);
  for (const char* field : {"ceiling", "peak_flops_per_second", "minimum_bytes", "transfer_seconds"})
    json[field] = nullptr;
  json["waiting_share"] = conditions.waiting_share;
  json["rows"] = std::move(rows);
  json["absent"] = Json::array();
  return json;
}

}  // namespace

Json measure_case(const Case& bench_case, const Bench& bench) {
  if (bench_case.section == CardSection::flame) return measure_flame(bench_case, bench);
  VerifiedCase verified(bench_case.read());
  Json absent = Json::array();
  std::vector<Entry> entries;
  for (const ContenderSpec& spec : bench_case.contenders) {
    entries.emplace_back().contender = make_covey_contender(verified, bench_case, spec, bench.options);
  }
  if (bench_case.has_peers()) {
    if (verified.deck.method.is_adaptive() && !bench.options.peer_program.empty()) {
      verified.true_states = true_final_states(verified);
      for (Entry& entry : entries)
        entry.contender->row.update(
            accuracy_fields(verified.deck.method, largest_error(verified, verified.results.states)));
    }
    for (auto& contender : bench.peers.contenders_for(verified, absent))
      entries.emplace_back().contender = std::move(contender);
  }
  const auto [ceiling, waiting_share] = time_in_turn(entries, verified.deck, bench);

  Json json = case_heading(bench_case, verified.summary.sample_steps, verified.summary.checksum);
  json.update({{"ceiling", ceiling},
               {"waiting_share", waiting_share},
               {"peak_flops_per_second", 2 * ceiling * step_instructions(verified.deck)},
               {"minimum_bytes", minimum_bytes(verified.deck)},
               {"transfer_seconds", verified.runner->transfer_seconds()}});
  Json rows = Json::array();
  for (const Entry& entry : entries) {
    if (entry.failure.empty()) {
      rows.push_back(finished_row(entry, verified, json, bench.bandwidth));
    } else {
      absent.push_back({{"arm", entry.contender->row["arm"]}, {"reason", entry.failure}});
    }
  }
  add_speedups_over_plain(rows);
  json["rows"] = std::move(rows);
  json["absent"] = std::move(absent);
  return json;
}

}  // namespace covey::app
