#include "pages/merit_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "output/console.hpp"

namespace covey::app {
namespace {

bool is_flame(const Json& run) { return run.contains("cell_steps"); }

/// A file may have been edited since it was written, so the fields that must agree are compared again.
Names broken_rules_of(const Json& run) {
  Names broken = run.at("run_rules").at("broken");
  if (!broken.empty()) return broken;
  const Json& seconds = run.at("seconds");
  const double work = run.at(is_flame(run) ? "cell_steps" : "sample_steps");
  const auto [least, most] = std::ranges::minmax(seconds.at("repeats").get<std::vector<double>>());
  const double time = seconds.at("integrate");
  const bool adds_up = std::abs(run.at("figure_of_merit").get<double>() * time / work - 1) < 1e-9 &&
                       least <= time && time <= most;
  const bool agrees = run["run_rules"].at("conforms") == true &&
                      run.value(Json::json_pointer("/verification/passed"), Json(true)) == true &&
                      run.value(Json::json_pointer("/deck/solver/precision"), Json("float64")) == "float64";
  return adds_up && agrees ? Names{} : Names{"the file contradicts itself"};
}

Merit merit_from(const Json& run) {
  const Json energy = run.value("energy", Json());
  if (run.at("seconds").at("repeats").empty())
    throw std::invalid_argument("a figure of merit has no timings");
  return {is_flame(run),
          run.at("samples"),
          run.at("figure_of_merit"),
          run.at("seconds").at("integrate"),
          run.at("seconds").at("repeats"),
          broken_rules_of(run),
          energy.is_null() ? std::nullopt : std::optional(energy.at("joules_per_sample").get<double>())};
}

}  // namespace

std::string Merit::name() const {
  return fmt::format("{}, {} {}", is_flame ? "Flame" : "Oscillators", count_text(samples),
                     is_flame ? "cells" : "samples");
}

Names Merit::cells() const {
  return {fmt::format("{:.3g} {}", figure, unit()), seconds_text(seconds, raw_seconds),
          joules_per_sample ? fmt::format("{:.3g}", *joules_per_sample) : absent_mark,
          broken_rules.empty() ? "kept" : fmt::format("broken: {}", fmt::join(broken_rules, "; "))};
}

std::vector<Merit> merits_in(const Json& saved) {
  std::vector<Merit> merits;
  for (const Json& entry : saved.value("merit", Json::array())) merits.push_back(merit_from(entry));
  const Json best = saved.value("best", Json());
  const Json& run = best.is_number() ? saved.at("runs").at(best.get<std::size_t>()) : saved;
  if (run.contains("run_rules") && !run.at("figure_of_merit").is_null()) merits.push_back(merit_from(run));
  return merits;
}

void add_merits(const std::vector<Merit>& merits, Page& page) {
  if (merits.empty()) return;
  Table table{"", {"benchmark"}, {}, 2};
  table.columns.insert(table.columns.end(), merit_columns.begin(), merit_columns.end());
  for (const Merit& merit : merits) {
    Names& row = table.rows.emplace_back(merit.cells());
    row.insert(row.begin(), merit.name());
  }
  page.blocks.insert(page.blocks.end(),
                     {Heading{"Figures of merit"}, table,
                      Paragraph{"Higher is better. Compare a figure only with one of the same benchmark and "
                                "size. Every result was verified."},
                      Paragraph{"The oscillators are small, independent equations that each take from 10 to "
                                "1000 steps. Their figure measures the "
                                "floating-point units, and how well they stay busy on uneven work. It hardly "
                                "depends on memory or the network."},
                      Paragraph{"The flame is a small combustion code. Its figure measures stiff chemistry, "
                                "which is mostly exponentials and small "
                                "linear solves. On several ranks it also measures the exchange of halos and "
                                "the balance of load."}});
}

}  // namespace covey::app
