#include "covey/detail/session/manifest.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/deck/deck.hpp"
#include "covey/detail/io/json.hpp"

namespace covey {
namespace {

/// The text opens with the hash of the rest of it, and so is still JSON.
std::string sealed(std::string_view rest) {
  return fmt::format(R"({{"hash":"{:016x}",{})", content_hash(rest), rest);
}

Json rounds_json(const std::vector<SavedRound>& rounds) {
  Json list = Json::array();
  for (const auto& [serial, round, has_memory] : rounds) {
    list.push_back({{"serial", serial},
                    {"first", round.samples.first},
                    {"samples", round.samples.size},
                    {"ranks", round.ranks},
                    {"stripe", round.stripe},
                    {"has_memory", has_memory}});
  }
  return list;
}

std::vector<SavedRound> rounds_from(const Json& list) {
  std::vector<SavedRound> rounds;
  for (const Json& saved : list) {
    rounds.push_back({saved.at("serial"),
                      {{saved.at("first"), saved.at("samples")}, saved.at("ranks"), saved.at("stripe")},
                      saved.value("has_memory", false)});
  }
  return rounds;
}

Json summary_json(const Summary& summary, bool with_columns) {
  Json states = Json::array();
  for (std::size_t k = 0; with_columns && k < summary.states.size(); ++k) {
    const Moments& moments = summary.states[k];
    states.push_back({{"count", moments.count},
                      {"sum", moments.sum},
                      {"squares", moments.squares},
                      {"least", moments.least},
                      {"greatest", moments.greatest},
                      {"buckets", summary.histograms[k].counts}});
  }
  return {{"status_counts", summary.status_counts}, {"sample_steps", summary.sample_steps},
          {"checksum", summary.checksum},           {"rejected_steps", summary.rejected_steps},
          {"stop_counts", summary.stop_counts},     {"states", states}};
}

Summary summary_from(const Json& json) {
  Summary summary{{}, json.at("sample_steps"), json.at("checksum"), {}, {}};
  // Formats 1 and 2 lack the later statuses.
  const Json& counts = json.at("status_counts");
  std::copy_n(counts.begin(), std::min(counts.size(), status_count), summary.status_counts.begin());
  summary.rejected_steps = json.value("rejected_steps", summary.rejected_steps);
  summary.stop_counts = json.value("stop_counts", summary.stop_counts);
  for (const Json& state : json.at("states")) {
    Moments& moments = summary.states.emplace_back();
    state.at("count").get_to(moments.count);
    state.at("sum").get_to(moments.sum);
    state.at("squares").get_to(moments.squares);
    state.at("least").get_to(moments.least);
    state.at("greatest").get_to(moments.greatest);
    state.at("buckets").get_to(summary.histograms.emplace_back().counts);
  }
  return summary;
}

// JSON has no infinity, which the worst error of a failed run can be.
Json verdict_json(const Verdict& verdict) {
  return {{"checked", verdict.checked},
          {"failed", verdict.failed},
          {"worst_error", number_text(verdict.worst_error)},
          {"first_failed_sample", verdict.first_failed_sample},
          {"first_failure", verdict.first_failure},
          {"unchecked", verdict.unchecked}};
}

Verdict verdict_from(const Json& json) {
  return {json.at("checked"),
          json.at("failed"),
          std::strtod(json.at("worst_error").get<std::string>().c_str(), nullptr),
          json.at("first_failed_sample"),
          json.at("first_failure"),
          json.value("unchecked", std::int64_t{0})};
}

Json notables_json(const Notables& notables) {
  const auto pair_of = [](const Notables::Group& group) { return Json::array({group.count, group.first}); };
  Json json{{"non_finite_sensitivity", pair_of(notables.with_non_finite_sensitivity)}};
  for (const auto& [value, index] : notables.extremes)
    json["extremes"].push_back(Json::array({value, index}));
  for (const Notables::Group& group : notables.by_status) json["by_status"].push_back(pair_of(group));
  json["unmended"] = pair_of(notables.unmended);
  json["global_error"] = Json::array({notables.global_error.value, notables.global_error.index});
  json["worst_column"] = notables.worst_column;
  return json;
}

Notables notables_from(const Json& manifest) {
  Notables notables;
  if (!manifest.contains("notables")) return notables;
  const Json& json = manifest["notables"];
  const auto read = []<class Pair>(const Json& pair, Pair& to) { to = {pair.at(0), pair.at(1)}; };
  read(json.at("non_finite_sensitivity"), notables.with_non_finite_sensitivity);
  for (std::size_t k = 0; k < std::size(notables.extremes); ++k)
    read(json.at("extremes").at(k), notables.extremes[k]);
  for (std::size_t k = 0; k < std::min(json.at("by_status").size(), status_count); ++k)
    read(json["by_status"][k], notables.by_status[k]);
  if (!json.contains("unmended")) return notables;
  read(json["unmended"], notables.unmended);
  read(json.at("global_error"), notables.global_error);
  notables.worst_column = json.at("worst_column");
  return notables;
}

/// Before format 4 no sensitivity was saved at a time.
std::map<std::string, std::string> settings_from(const Json& manifest) {
  std::map<std::string, std::string> settings = manifest.at("settings");
  if (manifest.at("format") < 4 && settings.contains("output.times") &&
      settings.contains("output.sensitivities"))
    settings[saved_sensitivities_key] = "false";
  return settings;
}

template <class Enum, std::size_t N>
Enum named(const std::string& name, const std::array<std::string_view, N>& names) {
  const auto* found = std::ranges::find(names, name);
  return found == names.end() ? Enum::automatic : static_cast<Enum>(found - names.begin());
}

}  // namespace

std::string Manifest::text() const {
  Json json{{"format", checkpoint_format},
            {"kind", "checkpoint"},
            {"id", id},
            {"settings", settings},
            {"build", build},
            {"keeps_results", keeps_results},
            {"next_serial", next_serial},
            {"next_sample", next_sample},
            {"variant", name_of(variant)},
            {"policy", name_of(policy)},
            {"finished", rounds_json(finished)},
            {"paused", rounds_json(paused)},
            {"verdict", verdict ? verdict_json(*verdict) : Json()},
            {"summary", summary_json(summary, !saved_summary)},
            {"notables", notables_json(notables)},
            {"noise_rounds", noise_rounds}};
  if (saved_summary)
    json["summary_file"] = {{"serial", saved_summary->serial}, {"hash", saved_summary->hash}};
  return sealed(json.dump().substr(1) + '\n');
}

Manifest Manifest::parse(const std::string& text) try {
  const Json json = parse_json(text);
  if (const int format = json.at("format"); format > checkpoint_format) {
    throw InputError(
        fmt::format("its format is {}, and this covey reads up to {}", format, checkpoint_format));
  }
  if (text != sealed(std::string_view(text).substr(text.find(',') + 1))) {
    throw InputError("it is damaged: manifest.json does not match its hash");
  }
  std::optional<SavedSummary> saved_summary;
  if (const auto file = json.find("summary_file"); file != json.end())
    saved_summary = {file->at("serial"), file->at("hash")};
  return {json.at("id"),
          settings_from(json),
          json.at("build"),
          json.at("keeps_results"),
          json.at("next_serial"),
          json.at("next_sample"),
          summary_from(json.at("summary")),
          json.at("verdict").is_null() ? std::nullopt : std::optional(verdict_from(json["verdict"])),
          named<Variant>(json.at("variant"), all_variant_names),
          named<Policy>(json.at("policy"), policy_names),
          rounds_from(json.at("finished")),
          rounds_from(json.at("paused")),
          saved_summary,
          notables_from(json),
          json.value("noise_rounds", 7)};
} catch (const Json::exception& error) {
  throw InputError("it is damaged: manifest.json cannot be read: " + cause_of(error));
}

std::map<std::string, std::string> settings_of(const RunSpec& spec) {
  const Json resolved = parse_json(resolved_deck_text(spec));
  std::map<std::string, std::string> settings;
  for (const std::string section : {"model", "stop", "event", "tables", "ensemble", "values", "correlation",
                                    "solver", "output", "objective", "verification"}) {
    if (!resolved.contains(section)) continue;
    for (const auto& [key, value] : resolved[section].items()) {
      if ((section != "ensemble" && section != "records") || key != "file")
        settings[fmt::format("{}.{}", section, key)] = value.dump();
    }
  }
  if (spec.layout.is_refined) settings["accuracy.tolerance"] = number_text(spec.method.allowed_error);
  if (spec.sample_file)
    settings["ensemble.file"] = fmt::format("numbers with hash {:016x}", spec.sample_file->digest());
  return settings;
}

}  // namespace covey
