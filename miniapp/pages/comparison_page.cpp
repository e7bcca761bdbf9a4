#include "pages/comparison_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "output/console.hpp"
#include "pages/card_page.hpp"
#include "pages/scaling_page.hpp"

namespace covey::app {
namespace {

using Timing = Measurements::Timing;
using Timings = std::vector<const Timing*>;  // by file; null where one has none

/// With whatever makes its steps other work than the model's usual ones.
std::string model_text(const Json& deck) {
  std::string text = deck.at("model").value("name", "typed");
  if (deck.at("solver").value("linear", false)) text += " by its one-step matrix";
  const Names inputs = deck.value("output", Json::object()).value("sensitivities", Names{});
  return inputs.empty() ? text : text + " with sensitivities to " + joined(inputs);
}

Timing timing_of_run(const Json& run, const Json& deck) {
  const auto text = [](const Json& json, const char* field) { return json.at(field).get<std::string>(); };
  // The count of steps tells apart the decks of one model and size.
  const std::string cell =
      fmt::format("{}, N = {}, {} steps, {}", model_text(deck), count_text(run.at("samples")),
                  count_text(run.at("sample_steps")), text(deck.at("solver"), "precision"));
  const std::string variant = run.value("requested_variant", text(deck.at("loop"), "variant"));
  const bool all_picked =
      !run.contains("requested_variant") && variant == "auto" && deck["loop"].at("policy") == "auto";
  return {cell, all_picked ? variant : variant + ", " + text(run, "policy"),
          run.at("seconds").at("integrate"), run.at("sample_steps_per_second")};
}

Measurements::Run scaling_run(const Json& report, const Timing& timing) {
  Json deck = report.at("deck");
  deck.at("ensemble").erase("samples");
  deck.at("loop").erase("batch_size");
  const Json& build = report.at("build");
  const std::string description =
      fmt::format("{}, {}; {}, {}, threads a rank: {}", model_text(deck), timing.arm,
                  build.at("device").get<std::string>(), build.at("backend").get<std::string>(),
                  report.at("threads").get<int>());
  return {deck.dump() + build.dump() + description,
          description,
          std::max(report.at("ranks").get<int>(), 1),
          report.at("samples"),
          timing.seconds,
          timing.rate};
}

/// The fastest of a file's timings that `wanted` accepts.
template <class Wanted>
Timings best_of_each(const std::vector<Measurements>& files, Wanted wanted) {
  Timings timings;
  for (const Measurements& file : files) {
    const Timing*& best = timings.emplace_back();
    for (const Timing& timing : file.timings) {
      if (wanted(timing) && (best == nullptr || timing.seconds < best->seconds)) best = &timing;
    }
  }
  return timings;
}

template <class NameOf>
Names distinct(const std::vector<Measurements>& files, NameOf name_of) {
  Names names;
  for (const Measurements& file : files) {
    for (const Timing& timing : file.timings) {
      const std::string name = name_of(timing);
      if (!name.empty() && !contains(names, name)) names.push_back(name);
    }
  }
  return names;
}

Table empty_table(const std::string& title, const std::string& first_column, std::size_t files) {
  Table table{title, {first_column}, {}};
  for (std::size_t k = 1; k <= files; ++k) {
    table.columns.push_back(fmt::format("time [{}]", k));
    if (k > 1) table.columns.push_back(fmt::format("speed [{}] / [1]", k));
  }
  return table;
}

void add_row(const std::string& name, const Timings& timings, Table& table, Chart& chart) {
  Names& line = table.rows.emplace_back(Names{name});
  chart.categories.push_back(name);
  for (std::size_t k = 0; k < timings.size(); ++k) {
    const Timing* timing = timings[k];
    const bool comparable = timing != nullptr && timings[0] != nullptr && timing->seconds > 0;
    line.push_back(timing != nullptr ? seconds_text(timing->seconds) : absent_mark);
    if (k > 0)
      line.push_back(comparable ? fmt::format("{:.2f}x", timings[0]->seconds / timing->seconds)
                                : absent_mark);
    chart.series[k].values.push_back(timing != nullptr ? std::optional(timing->rate) : std::nullopt);
  }
}

}  // namespace

Measurements::Measurements(std::string file_name, const Json& saved)
    : name(std::move(file_name)), machine(machine_text(saved)) {
  const std::string kind = saved.at("kind");
  if (kind == "card") {
    for (const Json& cell : saved.at("cells")) {
      for (const Json& row : cell.at("rows")) {
        const std::string arm = row.at("arm").get<std::string>() + (row.at("peer") == true ? " (peer)" : "");
        timings.push_back({cell_title(cell), arm, row.at("seconds"), row.at("sample_steps_per_second")});
      }
    }
  } else if (kind == "run" || kind == "compare") {
    for (const Json& entry : kind == "run" ? Json::array({saved}) : saved.at("runs")) {
      if (!entry.at("sample_steps_per_second").is_null() && entry.at("resumed_sample_steps") == 0)
        timings.push_back(timing_of_run(entry, saved.at("deck")));
    }
    if (kind == "run" && !timings.empty() && timings[0].rate > 0) run = scaling_run(saved, timings[0]);
  } else {
    throw std::invalid_argument(unknown_name("kind", kind, {"card", "run", "compare"}));
  }
}

Page comparison_page(const std::vector<Measurements>& files) {
  Table legend{"", {"", "file", "machine and build"}, {}, 3};
  Chart empty_chart{"Sample-steps a second", {}, {}, std::nullopt};
  for (const Measurements& file : files) {
    const std::string number = fmt::format("[{}]", legend.rows.size() + 1);
    legend.rows.push_back({number, file.name, file.machine});
    empty_chart.series.push_back({number + ' ' + std::filesystem::path(file.name).stem().string(), {}});
  }
  Table overview = empty_table("", "cell", files.size());
  Chart overview_chart = empty_chart;
  Page cells;
  for (const std::string& cell : distinct(files, [](const Timing& timing) { return timing.cell; })) {
    const auto is_covey = [&](const Timing& timing) {
      return timing.cell == cell && !timing.arm.ends_with("(peer)");
    };
    add_row(cell, best_of_each(files, is_covey), overview, overview_chart);
    Table table = empty_table("", "arm", files.size());
    Chart chart = empty_chart;
    for (const std::string& arm :
         distinct(files, [&](const Timing& timing) { return timing.cell == cell ? timing.arm : ""; })) {
      const auto is_arm = [&](const Timing& timing) { return timing.cell == cell && timing.arm == arm; };
      add_row(arm, best_of_each(files, is_arm), table, chart);
    }
    cells.blocks.insert(cells.blocks.end(), {Heading{cell}, chart, table});
  }
  Page page{"covey report", {legend}};
  // Its own tables say all there is to say of a scaling study.
  if (add_scaling(files, page) == files.size()) return page;
  page.blocks.insert(page.blocks.end(),
                     {Heading{"covey's fastest arm in each cell"}, overview, overview_chart});
  page.blocks.insert(page.blocks.end(), cells.blocks.begin(), cells.blocks.end());
  return page;
}

}  // namespace covey::app
