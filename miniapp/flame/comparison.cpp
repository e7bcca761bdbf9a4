#include "flame/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/error.hpp"
#include "flame/settings.hpp"
#include "output/console.hpp"
#include "output/json_report.hpp"
#include "process/streams.hpp"

namespace covey::flame {
namespace {

constexpr const char* row_format = "{:<18} {:<6} {}{}\n";
constexpr const char* figures_format = "{:>9} {:>12} {:>10} {:>9} {:>9} {:>9}  {}";

/// Whether two rows ran, and must have given the same bits.
bool did_same_work(const Row& one, const Row& other) {
  const auto work_of = [](const Problem& problem) {
    return std::tie(problem.cells, problem.steps, problem.method.rtol, problem.method.atol);
  };
  return one.refusal.empty() && other.refusal.empty() &&
         work_of(one.benchmark.problem) == work_of(other.benchmark.problem);
}

double figure_of(const Row& row) {
  return row.refusal.empty() ? row.benchmark.figure_of_merit().value_or(0) : 0;
}

std::string variant_text(const Row& row) {
  const Variant asked = row.benchmark.problem.loop.variant;
  if (asked != Variant::automatic || !row.refusal.empty()) return std::string(name_of(asked));
  return fmt::format("auto ({})", name_of(row.benchmark.loop.variant));
}

std::string_view policy_text(const Row& row) {
  return name_of(row.refusal.empty() ? row.benchmark.loop.policy : row.benchmark.problem.loop.policy);
}

}  // namespace

std::string Row::description() const {
  return fmt::format("{} with policy {}{}", variant_text(*this), policy_text(*this), app::point_text(point));
}

Comparison::Comparison(const std::vector<app::Sweep>& sweeps) : columns_(sweeps) {
  app::print_out(fmt::format(row_format, "variant", "policy", columns_.header(),
                             fmt::format(figures_format, "time", "cell-steps/s", "over plain", "chemistry",
                                         "imbalance", "launches", "checksum")));
}

void Comparison::run(const app::SweepPoint& point, const Problem& problem, int repeats) {
  try {
    rows_.push_back({point, run_benchmark(problem, repeats)});
  } catch (const InputError& error) {
    // A sweep is meant to find the limits, so there a shape that cannot launch is a row like any other.
    if (point.empty()) throw;
    rows_.push_back({point, {problem}, error.what()});
  }
  print_row(rows_.back());
}

void Comparison::print_row(const Row& row) const {
  const Benchmark& benchmark = row.benchmark;
  std::string figures = row.refusal.empty() ? "FAILED" : "refused: " + row.refusal;
  if (figure_of(row) > 0) {
    const std::optional<double> speedup = speedup_over_plain(row);
    const Seconds& seconds = benchmark.total.seconds;
    figures =
        fmt::format(figures_format, app::seconds_text(benchmark.seconds),
                    fmt::format("{:.3g}", figure_of(row)), speedup ? fmt::format("{:.2f}x", *speedup) : "n/a",
                    fmt::format("{:.1f}%", 100 * seconds.chemistry / seconds.total()),
                    fmt::format("{:.2f}", benchmark.imbalance()), count_text(benchmark.total.launches),
                    checksum_text(benchmark.survey.checksum));
  }
  app::print_out(
      fmt::format(row_format, variant_text(row), policy_text(row), columns_.row(row.point), figures));
}

std::optional<double> Comparison::speedup_over_plain(const Row& row) const {
  double plain = 0;
  for (const Row& other : rows_) {
    if (other.benchmark.problem.loop.variant == Variant::plain && did_same_work(row, other))
      plain = std::max(plain, figure_of(other));
  }
  return plain > 0 && figure_of(row) > 0 ? std::optional(figure_of(row) / plain) : std::nullopt;
}

const Row& Comparison::best() const { return *std::ranges::max_element(rows_, {}, figure_of); }

std::string Comparison::fault() const {
  if (std::ranges::none_of(rows_, [](const Row& row) { return row.refusal.empty(); }))
    throw InputError(rows_.front().refusal);
  for (const Row& row : rows_) {
    if (!row.refusal.empty()) continue;
    if (!row.benchmark.failure.empty())
      return fmt::format("verification of {} failed: {}", row.description(), row.benchmark.failure);
    const Row& first =
        *std::ranges::find_if(rows_, [&](const Row& other) { return did_same_work(row, other); });
    if (row.benchmark.survey.checksum != first.benchmark.survey.checksum)
      return fmt::format("{} gave other bits than {}", row.description(), first.description());
  }
  return "";
}

Json Comparison::json(const app::Machine& machine) const {
  Json report = app::report_heading("compare", machine);
  const bool passed = fault().empty();
  report.update({{"passed", passed}, {"best", nullptr}, {"runs", Json::array()}, {"refused", Json::array()}});
  for (const Row& row : rows_) {
    Json json{{"requested_variant", name_of(row.benchmark.problem.loop.variant)},
              {"sweep", app::point_json(row.point)}};
    if (!row.refusal.empty()) {
      json.update({{"policy", policy_text(row)}, {"reason", row.refusal}});
      report["refused"].push_back(json);
      continue;
    }
    const std::optional<double> speedup = speedup_over_plain(row);
    json["speedup_over_plain"] = speedup ? Json(*speedup) : Json();
    json.update(benchmark_json(row.benchmark, machine));
    if (passed && &row == &best()) report["best"] = report["runs"].size();
    report["runs"].push_back(json);
  }
  report["deck"] = settings_json(rows_.front().benchmark.problem);
  return report;
}

void Comparison::print_verdict() const {
  app::print_out(fmt::format(
      "\nAll passed verification, and rows of the same work gave the same bits. Highest rate: {}.\n",
      best().description()));
  print_figure_of_merit(best().benchmark);
}

}  // namespace covey::flame
