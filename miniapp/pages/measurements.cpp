#include "pages/measurements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "output/console.hpp"
#include "pages/card_page.hpp"
#include "pages/winners.hpp"

namespace covey::app {
namespace {

using Timing = Measurements::Timing;

/// With whatever makes its steps other work than the model's usual ones.
std::string model_text(const Json& deck) {
  std::string text = deck.at("model").value("name", "typed");
  if (deck.at("solver").value("linear", false)) text += " by its one-step matrix";
  const Names inputs = deck.value("output", Json::object()).value("sensitivities", Names{});
  return inputs.empty() ? text : text + " with sensitivities to " + joined(inputs);
}

bool has_timing(const Json& run) {
  return !run.at("sample_steps_per_second").is_null() && run.value("resumed_sample_steps", Json(0)) == 0;
}

Timing timing_of_run(const Json& run, const Json& deck) {
  const auto text = [](const Json& json, const char* field) { return json.at(field).get<std::string>(); };
  // The count of steps tells apart the decks of one model and size.
  std::string bench_case =
      fmt::format("{}, N = {}, {} steps, {}", model_text(deck), count_text(run.at("samples")),
                  count_text(run.at("sample_steps")), text(deck.at("solver"), "precision"));
  const std::string variant = run.value("requested_variant", text(deck.at("loop"), "variant"));
  const bool all_picked =
      !run.contains("requested_variant") && variant == "auto" && deck["loop"].at("policy") == "auto";
  std::string contender = all_picked ? variant : variant + ", " + text(run, "policy");
  const Json sweep = run.value("sweep", Json::object());
  for (const auto& [key, value] : sweep.items())
    (key.starts_with("loop.") ? contender : bench_case) += ", " + key + '=' + value.get<std::string>();
  return {bench_case,
          contender,
          run.at("seconds").at("integrate"),
          run.at("sample_steps_per_second"),
          run.at("seconds").at("repeats"),
          run.at("samples"),
          run.at("sample_steps"),
          run.at("checksum"),
          run};
}

Measurements::Run scaling_run(const Json& report, const Timing& timing) {
  Json deck = report.at("deck");
  if (deck.erase("grid") == 0) deck.at("ensemble").erase("samples");
  deck.at("loop").erase("batch_size");
  const Json& build = report.at("build");
  const std::string description =
      fmt::format("{}, {}; {}, {}, threads a rank: {}", model_text(deck), timing.contender,
                  build.at("device").get<std::string>(), build.at("backend").get<std::string>(),
                  report.at("threads").get<int>());
  return {deck.dump() + build.dump() + description,
          description,
          std::max(report.at("ranks").get<int>(), 1),
          report.at("samples"),
          timing.seconds,
          timing.raw_seconds,
          timing.rate};
}

Timing timing_of_contender(const Json& bench_case, const Json& row) {
  return {case_title(bench_case),
          row.at("arm").get<std::string>() + (row.at("peer") == true ? " (peer)" : ""),
          row.at("seconds"),
          row.at("sample_steps_per_second"),
          row.at("timings"),
          bench_case.at("samples"),
          bench_case.at("sample_steps"),
          bench_case.value("checksum", ""),
          row};
}

Timing timing_of_merit(const Json& merit) {
  const double seconds = merit.at("seconds").at("integrate");
  return {fmt::format("merit: {}, N = {}", merit.at("benchmark").get<std::string>(),
                      count_text(merit.at("samples"))),
          "auto",
          seconds,
          merit.at("sample_steps").get<double>() / seconds,
          merit.at("seconds").at("repeats"),
          merit.at("samples"),
          merit.at("sample_steps"),
          merit.at("checksum"),
          merit};
}

std::vector<Timing> timings_of_card(const Json& saved) {
  std::vector<Timing> timings;
  for (const Json& merit : saved.value("merit", Json::array())) timings.push_back(timing_of_merit(merit));
  for (const Json& bench_case : saved.at("cells")) {
    for (const Json& row : bench_case.at("rows")) timings.push_back(timing_of_contender(bench_case, row));
  }
  return timings;
}

std::string hardware_text(const Json& saved) {
  const Json& build = saved.at("build");
  const std::string backend = build.at("backend");
  const int ranks = saved.at("ranks");
  const int threads = saved.at("threads");
  const bool is_threaded = backend == "OpenMP" || backend == "Threads";
  return fmt::format("{}, {}{}{}", build.at("device").get<std::string>(), backend,
                     is_threaded ? fmt::format(", {} thread{}", threads, threads == 1 ? "" : "s") : "",
                     ranks > 1 ? fmt::format(", {} ranks", ranks) : "");
}

std::map<std::string, const Timing*> cases_in(const Measurements& file) {
  std::map<std::string, const Timing*> cases;
  for (const Timing& timing : file.timings) cases.try_emplace(timing.bench_case, &timing);
  return cases;
}

bool are_the_two_benchmarks(const Measurements& one, const Measurements& other) {
  return one.merits.size() == 1 && other.merits.size() == 1 &&
         one.merits[0].is_flame != other.merits[0].is_flame;
}

}  // namespace

bool ranges_overlap(const std::vector<double>& timings, const std::vector<double>& others) {
  if (timings.size() < 2 || others.size() < 2) return false;
  return std::ranges::min(timings) <= std::ranges::max(others) &&
         std::ranges::min(others) <= std::ranges::max(timings);
}

std::string Timing::difference_from(const Timing& other) const {
  if (sample_steps != other.sample_steps)
    return fmt::format("{} steps against {}", count_text(sample_steps), count_text(other.sample_steps));
  if (checksum.empty() || other.checksum.empty() || checksum == other.checksum) return "";
  return fmt::format("checksum {} against {}", checksum, other.checksum);
}

Measurements::Measurements(std::string file_name, const Json& saved)
    : name(std::move(file_name)),
      machine(machine_text(saved)),
      hardware(hardware_text(saved)),
      merits(merits_in(saved)),
      was_busy(was_busy_during(saved)) {
  const std::string kind = saved.at("kind");
  const bool is_one_run = kind == "run" || kind == "flame";
  if (kind == "card") {
    timings = timings_of_card(saved);
  } else if (is_one_run || kind == "compare") {
    for (const Json& entry : is_one_run ? Json::array({saved}) : saved.at("runs")) {
      if (has_timing(entry))
        timings.push_back(timing_of_run(entry, entry.contains("deck") ? entry["deck"] : saved.at("deck")));
    }
    if (is_one_run && !timings.empty() && timings[0].rate > 0) run = scaling_run(saved, timings[0]);
  } else {
    throw std::invalid_argument(unknown_name("kind", kind, {"card", "run", "compare", "flame"}));
  }
}

Names differences_in_work(const std::vector<Measurements>& files) {
  Names differences;
  std::map<std::string, std::pair<const Measurements*, const Timing*>> first_of_case;
  const auto first_cases = files.empty() ? std::map<std::string, const Timing*>{} : cases_in(files[0]);
  for (const Measurements& file : files) {
    const auto cases = cases_in(file);
    for (const auto& [bench_case, timing] : cases) {
      const auto [earlier, its_timing] = first_of_case.try_emplace(bench_case, &file, timing).first->second;
      if (const std::string difference = timing->difference_from(*its_timing); !difference.empty()) {
        differences.push_back(fmt::format("{} and {} did different work in {}: {}", file.name, earlier->name,
                                          bench_case, difference));
      }
    }
    // The runs of a weak scaling study are meant to differ in size.
    const auto& run = file.run;
    const auto& first_run = files[0].run;
    const bool is_scaling =
        run && first_run && run->study == first_run->study &&
        std::ranges::any_of(files, [&](const auto& other) {
          return other.run && other.run->study == run->study && other.run->ranks != run->ranks;
        });
    if (is_scaling || are_the_two_benchmarks(file, files[0])) continue;
    const auto shared = std::ranges::count_if(
        cases, [&](const auto& bench_case) { return first_cases.contains(bench_case.first); });
    const auto all = std::ssize(cases) + std::ssize(first_cases) - shared;
    if (shared < all && !cases.empty() && !first_cases.empty()) {
      differences.push_back(fmt::format("{} and {} did different work: they share {} of their {} cases",
                                        file.name, files[0].name, shared, all));
    }
  }
  return differences;
}

}  // namespace covey::app
