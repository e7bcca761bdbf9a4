#include "compare/table.hpp"

#include <fmt/format.h>

#include "output/console.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

constexpr const char* name_format = "{:<18} {:<6} ";
constexpr const char* figures_format = "{:>9} {:>14} {:>8} {:>10} {:>9} {:>9}  {}";

}  // namespace

ComparisonTable::ComparisonTable(const std::vector<Sweep>& sweeps) : columns_(sweeps) {
  std::string header = fmt::format(name_format, "variant", "policy") + columns_.header();
  header += fmt::format(figures_format, "time", "sample-steps/s", "ceiling", "over plain", "slot fill",
                        "launches", sweeps.empty() ? "checksum" : "checksum          launch");
  print_out(header + '\n');
}

void ComparisonTable::catch_up(const Contenders& all, std::size_t end) {
  for (; printed_ < end; ++printed_) print_row(all, all[printed_]);
}

void ComparisonTable::print_row(const Contenders& all, const Contender& one) const {
  const Outcome& outcome = one.outcome;
  std::string row = fmt::format(name_format, one.variant_text(),
                                name_of(one.refusal.empty() ? outcome.run.policy : one.options.policy));
  row += columns_.row(one.point);
  if (!one.refusal.empty()) return print_out(row + "refused: " + one.refusal + '\n');

  const auto if_valid = [&](const std::string& figure) { return outcome.valid() ? figure : "FAILED"; };
  const std::optional<double> speedup = speedup_over_plain(all, one);
  row += fmt::format(figures_format, if_valid(seconds_text(outcome.run.seconds)),
                     if_valid(fmt::format("{:.3g}", outcome.rate())),
                     if_valid(fmt::format("{:.1f}%", 100 * outcome.rate() / one.ceiling)),
                     speedup ? fmt::format("{:.2f}x", *speedup) : "n/a",
                     fmt::format("{:.1f}%", 100 * outcome.run.slot_fill()), count_text(outcome.run.launches),
                     checksum_text(outcome.summary.checksum));
  const std::string shape = one.point.empty() ? "" : shape_text(outcome.run.shape);
  print_out(row + (shape.empty() ? "" : "  " + shape) + '\n');
}

}  // namespace covey::app
