#include "pages/merit_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "output/console.hpp"

namespace covey::app {
namespace {

Merit merit_from(const Json& run, bool is_flame) {
  const Json energy = run.value("energy", Json());
  return {is_flame,
          run.at("samples"),
          run.at("figure_of_merit"),
          run.at("seconds").at("integrate"),
          run.at("seconds").at("repeats"),
          run.at("run_rules").at("broken"),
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
  for (const Json& entry : saved.value("merit", Json::array()))
    merits.push_back(merit_from(entry, entry.at("benchmark") == "flame"));
  if (saved.contains("run_rules") && !saved.at("figure_of_merit").is_null())
    merits.push_back(merit_from(saved, saved.at("kind") == "flame"));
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
