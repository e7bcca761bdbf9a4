#include "flame/report.hpp"

#include <fmt/format.h>

#include "covey/detail/session/run_rules.hpp"
#include "flame/settings.hpp"
#include "output/console.hpp"
#include "output/energy.hpp"
#include "output/json_report.hpp"

namespace covey::flame {
namespace {

using app::print_field;
using app::seconds_text;

Json phases_json(const Seconds& seconds) {
  return {{"chemistry", seconds.chemistry},
          {"diffusion", seconds.diffusion},
          {"halos", seconds.halos},
          {"balancing", seconds.balancing}};
}

Json verification_json(const Benchmark& benchmark) {
  Json values = Json::object();
  for (const ReferenceValue& value : benchmark.reference.values)
    values[value.name] = {{"expected", value.expected}, {"found", value.found}};
  const Survey& survey = benchmark.survey;
  return {{"passed", benchmark.failure.empty()},
          {"first_failure", benchmark.failure.empty() ? Json() : Json(benchmark.failure)},
          {"failed_cells", benchmark.total.failed},
          {"unphysical_cells", survey.unphysical_cells},
          {"element_drift", survey.element_drift},
          {"symmetric", survey.checksum == survey.mirrored_checksum},
          {"reference",
           {{"cells", Reference::cells},
            {"steps", Reference::steps},
            {"tolerance", Reference::tolerance},
            {"values", values}}}};
}

Json per_rank_json(const Benchmark& benchmark, const app::Machine& machine) {
  Json all = Json::array();
  const int ranks = static_cast<int>(benchmark.ranks.size());
  for (int rank = 0; rank < ranks; ++rank) {
    const Work& work = benchmark.ranks[rank];
    const Block block = block_of(benchmark.problem.cells, ranks, rank);
    Json json = app::rank_json(rank, machine.placement.seats[rank],
                               {block.cell_count(), work.steps, work.seconds.busy()});
    json.update({{"block", {{"first", block.first}, {"cells", block.cells}}},
                 {"attempts_here", work.attempts_here},
                 {"cells_sent", work.sent},
                 {"cells_received", work.received},
                 {"phases", phases_json(work.seconds)}});
    all.push_back(std::move(json));
  }
  return all;
}

Names broken_rules_of(const Benchmark& benchmark) {
  return broken_run_rules(benchmark.problem, static_cast<int>(benchmark.repeat_seconds.size()));
}

std::string phases_text(const Seconds& seconds) {
  Names parts;
  const Json phases = phases_json(seconds);
  for (const auto& [name, value] : phases.items())
    parts.push_back(fmt::format("{} {:.1f}%", name, 100 * value.get<double>() / seconds.total()));
  return joined(parts);
}

std::string check_text(const Benchmark& benchmark) {
  if (!benchmark.failure.empty()) return "FAILED";
  double worst = 0;
  for (const ReferenceValue& value : benchmark.reference.values) worst = std::max(worst, value.error());
  return fmt::format(
      "passed: symmetric; elements within {:.2g}; the reference flame within {:.2g} of Cantera's",
      benchmark.survey.element_drift, worst);
}

std::string problem_text(const Problem& problem) {
  return fmt::format("hydrogen and air in {} x {} cells, for {} us", problem.cells[0], problem.cells[1],
                     count_text(problem.steps));
}

}  // namespace

Json benchmark_json(const Benchmark& benchmark, const app::Machine& machine) {
  const std::optional<double> figure = benchmark.figure_of_merit();
  const Work& total = benchmark.total;
  const Names broken = broken_rules_of(benchmark);
  Json json{{"variant", name_of(benchmark.loop.variant)},
            {"policy", name_of(benchmark.loop.policy)},
            {"samples", benchmark.problem.cell_count()},
            {"cell_steps", benchmark.problem.cell_steps()},
            {"sample_steps", total.steps},
            {"rejected_steps", total.rejected},
            {"retried_cells", total.retried},
            {"launches", total.launches},
            {"checksum", checksum_text(benchmark.survey.checksum)},
            {"verification", verification_json(benchmark)},
            {"sample_steps_per_second",
             figure ? Json(static_cast<double>(total.steps) / benchmark.seconds) : Json()},
            {"figure_of_merit", figure ? Json(*figure) : Json()},
            {"run_rules", run_rules_json(broken)},
            {"energy", app::energy_json(benchmark.power, benchmark.seconds, benchmark.problem.cell_count())},
            {"imbalance", benchmark.imbalance()},
            {"seconds", {{"integrate", benchmark.seconds}, {"repeats", benchmark.repeat_seconds}}}};
  json["seconds"].update(phases_json(benchmark.mean_seconds()));
  json.update(shape_json(benchmark.loop.shape));
  for (int k = 0; k < state_count; ++k) {
    json["statistics"][std::string(state_names[k])] = {{"mean", benchmark.survey.means[k]},
                                                       {"max", benchmark.survey.maxima[k]}};
  }
  json["per_rank"] = per_rank_json(benchmark, machine);
  json["deck"] = settings_json(benchmark.problem);
  return json;
}

void print_problem(const Problem& problem) {
  print_field("problem", fmt::format("flame: {}; rodas4 with rtol {} and atol {}", problem_text(problem),
                                     problem.method.rtol, problem.method.atol));
}

void print_benchmark(const Benchmark& benchmark) {
  const Work& total = benchmark.total;
  print_field("loop",
              fmt::format("{}{}, {} policy", name_of(benchmark.loop.variant),
                          benchmark.problem.loop.variant == Variant::automatic ? " (picked by auto)" : "",
                          name_of(benchmark.loop.policy)));
  if (const std::string shape = app::shape_text(benchmark.loop.shape); !shape.empty())
    print_field("launch", shape);
  print_field("cells", fmt::format("mean {:.6g} K, hottest {:.6g} K; checksum {}", benchmark.survey.means[0],
                                   benchmark.survey.maxima[0], checksum_text(benchmark.survey.checksum)));
  print_field("steps",
              fmt::format("{} accepted, {} rejected", count_text(total.steps), count_text(total.rejected)));
  print_field("check", check_text(benchmark));
  if (!benchmark.failure.empty()) return;
  if (benchmark.ranks.size() > 1) {
    print_field("balance",
                fmt::format("no rank was busy for more than {:.2f} of the mean time; cells moved {} times",
                            benchmark.imbalance(), count_text(total.sent)));
  }
  print_field("time", fmt::format("{}{}: {}", seconds_text(benchmark.seconds),
                                  app::repeats_text(benchmark.repeat_seconds), phases_text(total.seconds)));
  app::print_energy(app::energy_json(benchmark.power, benchmark.seconds, benchmark.problem.cell_count()));
  print_figure_of_merit(benchmark);
}

void print_figure_of_merit(const Benchmark& benchmark) {
  const std::optional<double> figure = benchmark.figure_of_merit();
  if (!figure) return;
  print_field("FOM", fmt::format("{:.6e} cell-steps a second; {}", *figure,
                                 run_rules_text(broken_rules_of(benchmark))));
}

app::Page flame_page(const Benchmark& benchmark, const Picture& picture) {
  constexpr double millimetre = 1e-3;
  std::vector<app::MapPlot::Axis> axes{{"x in mm", {}}, {"y in mm", {}}};
  for (const int axis : {0, 1}) {
    for (int tile = 0; tile < picture.tiles[axis]; ++tile)
      axes[axis].points.push_back((tile + 0.5) * picture.cells_across_tile * cell_width / millimetre);
  }
  std::string overview = fmt::format("This is {}. The checksum is {}.", problem_text(benchmark.problem),
                                     checksum_text(benchmark.survey.checksum));
  if (picture.cells_across_tile > 1)
    overview += fmt::format(" Each point is the largest of {0} x {0} cells.", picture.cells_across_tile);
  return {"covey flame",
          {app::Paragraph{overview}, app::MapPlot{"Temperature in K", axes, picture.temperatures, true},
           app::MapPlot{"Cost: attempts in the last step", axes, picture.costs, true}}};
}

}  // namespace covey::flame
