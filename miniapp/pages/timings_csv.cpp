#include "pages/timings_csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "covey/detail/io/csv_writer.hpp"

namespace covey::app {
namespace {

using Timing = Measurements::Timing;

/// These columns are the saved fields of the same name, and are empty where a file has none.
constexpr std::array saved_fields{
    "variant",  "policy",           "team_size",        "vector_length",      "chunk_size",
    "schedule", "figure_of_merit",  "share_of_ceiling", "speedup_over_plain", "slot_fill",
    "launches", "flops_per_second", "bytes_per_second"};

std::string case_of(const Json& value) {
  if (value.is_number()) return value.dump();
  if (!value.is_string()) return "";
  // A swept value is saved as it was typed, and -1 is no formula.
  const std::string text = value;
  return Json::parse(text, nullptr, false).is_number() ? std::string(trimmed(text)) : csv_text_cell(text);
}

std::string rules_cell(const Json& row) {
  if (!row.contains("run_rules")) return "";
  return row["run_rules"].at("conforms") == true ? "kept" : "broken";
}

Json sweep_of(const Timing& timing) { return timing.row.value("sweep", Json::object()); }

Names swept_keys(const std::vector<Measurements>& files) {
  Names keys;
  for (const Measurements& file : files) {
    for (const Timing& timing : file.timings) {
      const Json sweep = sweep_of(timing);
      for (const auto& entry : sweep.items()) {
        if (!contains(keys, entry.key())) keys.push_back(entry.key());
      }
    }
  }
  return keys;
}

/// Its speed over that of the same contender in the first file, and whether that is within the noise.
std::string against_first(const Timing& timing, const Measurements& first_file) {
  const auto first = std::ranges::find_if(first_file.timings, [&](const Timing& other) {
    return other.bench_case == timing.bench_case && other.contender == timing.contender;
  });
  if (first == first_file.timings.end() || &*first == &timing || !(timing.seconds > 0)) return ",,";
  return fmt::format("{},{},{}", first->seconds / timing.seconds, timing.is_within_noise_of(*first),
                     timing.difference_from(*first).empty());
}

}  // namespace

std::string timings_csv(const std::vector<Measurements>& files) {
  const Names keys = swept_keys(files);
  std::string text = "file,machine,cell,arm";
  for (const std::string& key : keys) text += ',' + csv_text_cell(key);
  text += fmt::format(
      ",samples,sample_steps,checksum,seconds,sample_steps_per_second,{},speed_over_first,within_noise,same_"
      "work,"
      "timings,run_rules\n",
      fmt::join(saved_fields, ","));
  for (const Measurements& file : files) {
    for (const Timing& timing : file.timings) {
      Names row{file.name, file.machine, timing.bench_case, timing.contender};
      for (std::string& bench_case : row) bench_case = csv_text_cell(bench_case);
      for (const std::string& key : keys) row.push_back(case_of(sweep_of(timing).value(key, Json())));
      row.push_back(fmt::format("{},{},{},{},{}", timing.samples, timing.sample_steps,
                                csv_text_cell(timing.checksum), timing.seconds, timing.rate));
      for (const char* field : saved_fields) row.push_back(case_of(timing.row.value(field, Json())));
      row.push_back(against_first(timing, files[0]));
      text += fmt::format("{},{},{}\n", fmt::join(row, ","), fmt::join(timing.raw_seconds, " "),
                          rules_cell(timing.row));
    }
  }
  return text;
}

}  // namespace covey::app
