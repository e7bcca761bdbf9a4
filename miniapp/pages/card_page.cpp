#include "pages/card_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "output/console.hpp"
#include "pages/audit_tables.hpp"
#include "pages/merit_table.hpp"
#include "pages/winners.hpp"

namespace covey::app {
namespace {

using Format = std::string (*)(double);

std::string plain(double value) { return fmt::format("{:.3g}", value); }
std::string whole(double value) { return count_text(static_cast<std::int64_t>(value)); }
std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }
std::string times(double ratio) { return fmt::format("{:.2f}x", ratio); }

std::string figure(const Json& entry, const char* field, Format format) {
  return entry.contains(field) && entry[field].is_number() ? format(entry[field]) : absent_mark;
}

struct Figure {
  const char* column;
  const char* field;
  Format format;
};

const std::array<Figure, 13> figures{{{"spread", "spread", percent},
                                      {"over plain", "speedup_over_plain", times},
                                      {"sample-steps/s", "sample_steps_per_second", plain},
                                      {"of ceiling", "share_of_ceiling", percent},
                                      {"FLOP/s", "flops_per_second", plain},
                                      {"of peak", "share_of_peak", percent},
                                      {"bytes/s", "bytes_per_second", plain},
                                      {"of bandwidth", "share_of_bandwidth", percent},
                                      {"host memory", "host_memory_multiple", times},
                                      {"device memory", "device_memory_multiple", times},
                                      {"slot fill", "slot_fill", percent},
                                      {"launches", "launches", whole},
                                      {"clock, MHz", "clock_mhz", whole}}};

/// An older card has only one timing of the kernels.
std::string kernels_text(const Json& row) {
  if (!row.value("kernel_seconds", Json()).is_number()) return absent_mark;
  return seconds_text(row["kernel_seconds"], row.value("kernel_timings", std::vector<double>()));
}

/// The same copies are added to each timing.
std::string end_to_end_text(const Json& row) {
  if (!row.value("end_to_end_seconds", Json()).is_number()) return absent_mark;
  const double seconds = row["end_to_end_seconds"];
  std::vector<double> timings = row["timings"];
  for (double& timing : timings) timing += seconds - row["seconds"].get<double>();
  return seconds_text(seconds, timings);
}

Table full_table(const Json& bench_case) {
  Table table{case_title(bench_case), {"contender", "time", "kernels", "end to end"}, {}, 1, true};
  for (const Figure& each : figures) table.columns.emplace_back(each.column);
  for (const Json& row : bench_case["rows"]) {
    Names line{row["arm"], time_text(row), kernels_text(row), end_to_end_text(row)};
    for (const Figure& each : figures) line.push_back(figure(row, each.field, each.format));
    table.rows.push_back(line);
  }
  return table;
}

/// Describes a case whose contenders were matched in accuracy.
Table accuracy_table(const Json& bench_case) {
  Table table{
      "At equal accuracy", {"contender", "version", "time", "rtol", "largest error", "compile"}, {}, 2};
  for (const Json& row : bench_case["rows"]) {
    if (!row.contains("largest_error") ||
        (row["peer"] == false && !row["arm"].get<std::string>().starts_with("auto")))
      continue;
    table.rows.push_back({row["arm"], row.value("version", ""), time_text(row), figure(row, "rtol", plain),
                          figure(row, "largest_error", plain), figure(row, "compile_seconds", seconds_text)});
  }
  return table;
}

Measured rate_of(const Json& row) {
  return Measured::rate(row["sample_steps_per_second"], row["seconds"], row["timings"]);
}

std::string contender_name(const Json& row) {
  return row["arm"].get<std::string>() + (row["peer"] == true ? " (peer)" : "");
}

Chart chart_of(const Json& bench_case) {
  Chart chart{"Sample-steps a second at N = " + count_text(bench_case["samples"]),
              {},
              {{"measured, with its range", {}}},
              std::nullopt};
  if (bench_case["ceiling"].is_number()) chart.ceiling = bench_case["ceiling"].get<double>();
  for (const Json& row : bench_case["rows"]) {
    chart.categories.push_back(contender_name(row));
    chart.series[0].values.emplace_back(rate_of(row));
  }
  return chart;
}

/// Takes cases that differ in their size alone. More lines than these few could not be told apart.
Curves size_curves(const std::vector<Json>& cases) {
  Curves curves{"Sample-steps a second, by the number of samples", "samples, N", {}, true, {"ceiling", {}}};
  const std::string best_peer =
      fastest(cases.back(), [](const Json& row) { return row["peer"] == true; }).value("arm", "");
  for (const std::string& name :
       Names{"auto", "plain", "per-step", "fused", "compacted", "persistent", best_peer}) {
    Curves::Series series{name == best_peer ? name + " (peer)" : name, {}};
    for (const Json& bench_case : cases) {
      const double samples = bench_case["samples"];
      const Json best = fastest(bench_case, [&](const Json& row) {
        return row["arm"] == name || row["arm"].get<std::string>().starts_with(name + ", ");
      });
      if (!best.empty()) series.points.emplace(samples, rate_of(best));
      if (bench_case["ceiling"].is_number())
        curves.limit.points.emplace(samples, Measured{bench_case["ceiling"]});
    }
    if (series.points.size() > 1) curves.series.push_back(std::move(series));
  }
  return curves;
}

/// Each variant's fastest contender, of those whose FLOP and bytes are counted.
Roofline roofline_of(const Json& bench_case, double bandwidth) {
  if (bench_case["peak_flops_per_second"].is_null()) return {};
  Roofline roofline{"Roofline at N = " + count_text(bench_case["samples"]),
                    bench_case["peak_flops_per_second"],
                    bandwidth,
                    {}};
  for (const std::string_view variant : all_variant_names) {
    const Json best = fastest(bench_case, [&](const Json& row) {
      return row["variant"] == variant && row["flops_per_second"].is_number() &&
             row["bytes_per_second"].is_number();
    });
    if (best.empty()) continue;
    const double flops = best["flops_per_second"];
    roofline.points.push_back({std::string(variant), flops / best["bytes_per_second"].get<double>(), flops});
  }
  return roofline;
}

std::string group_title(const Json& bench_case) {
  static const std::map<std::string, std::string> prefixes{{"cadence", "Cadence of the stop guard, "},
                                                           {"float32", "float32, "},
                                                           {"linear", "One-step matrix, not like for like, "},
                                                           {"overhead", "Fixed overhead, "},
                                                           {"threads", "One thread and all, "}};
  const auto prefix = prefixes.find(bench_case["section"].get<std::string>());
  return (prefix != prefixes.end() ? prefix->second : "") + bench_case["configuration"].get<std::string>();
}

void add_peers(const Json& card, Page& page) {
  Table present{"", {"peer", "version", "cold compile", "warm compile"}, {}, 2};
  Table absent{"Not run", {"peer", "where", "reason"}, {}, 3};
  for (const Json& peer : card["peers"]) {
    if (peer.contains("absent")) {
      absent.rows.push_back({peer["name"], "every case", peer["absent"]});
    } else {
      present.rows.push_back({peer["name"], peer["version"],
                              figure(peer, "cold_compile_seconds", seconds_text),
                              figure(peer, "warm_compile_seconds", seconds_text)});
    }
  }
  for (const Json& bench_case : card["cells"]) {
    for (const Json& contender : bench_case["absent"])
      absent.rows.push_back({contender["arm"], case_title(bench_case), contender["reason"]});
  }
  if (!present.rows.empty()) page.blocks.insert(page.blocks.end(), {Heading{"Peers"}, present});
  if (!absent.rows.empty()) page.blocks.emplace_back(absent);
}

}  // namespace

std::string case_title(const Json& bench_case) {
  const std::string section = bench_case.at("section");
  const bool says_more =
      section != "main" && section != "float32" && bench_case.at("configuration") != Json(section);
  return fmt::format("{}{}, N = {}, {}", says_more ? section + ": " : "",
                     bench_case.at("configuration").get<std::string>(), count_text(bench_case.at("samples")),
                     bench_case.at("precision").get<std::string>());
}

std::string machine_text(const Json& saved) {
  const Json& build = saved.at("build");
  const auto text = [&](const char* field) { return build.at(field).get<std::string>(); };
  const int threads = saved.at("threads");
  const int ranks = saved.at("ranks");
  return fmt::format("{}; Kokkos {} {}, {}{} thread{}, SIMD width {}; {}; covey {} ({})", text("device"),
                     text("kokkos_version"), text("backend"),
                     ranks > 1 ? fmt::format("{} ranks of ", ranks) : "", threads, threads == 1 ? "" : "s",
                     build.at("simd_width").get<int>(), text("compiler"), text("version"), text("revision"));
}

Page card_page(const Json& card) {
  Page page{card["complete"] == true ? "covey card" : "covey card (not complete)", {}};
  page.blocks = {Paragraph{machine_text(card)}};
  add_load(card, page);
  add_merits(merits_in(card), page);
  page.blocks.emplace_back(Paragraph{fmt::format(
      "A time is followed by the range of its repeats, and {} marks a figure that is not known. The memory's "
      "bandwidth is {:.3g} GB/s, and covey starts in {}.",
      absent_mark, card["bandwidth"].get<double>() / 1e9, seconds_text(card["startup_seconds"]))});
  add_winners(card, page);
  add_cost_of_kokkos(card, page);
  const Json& cases = card["cells"];
  for (std::size_t first = 0; first < cases.size();) {
    const std::string title = group_title(cases[first]);
    std::vector<Json> group;
    for (; first < cases.size() && group_title(cases[first]) == title; ++first) group.push_back(cases[first]);
    page.blocks.emplace_back(Heading{title});
    if (Curves curves = size_curves(group); !curves.series.empty())
      page.blocks.emplace_back(std::move(curves));
    page.blocks.emplace_back(chart_of(group.back()));
    // The largest is the one that the caches help least.
    if (Roofline roofline = roofline_of(group.back(), card["bandwidth"]); roofline.points.size() > 1)
      page.blocks.emplace_back(std::move(roofline));
    for (const Json& bench_case : group) {
      if (Table matched = accuracy_table(bench_case); !matched.rows.empty())
        page.blocks.emplace_back(std::move(matched));
      page.blocks.emplace_back(full_table(bench_case));
    }
  }
  add_peers(card, page);
  add_audit(card, page);
  return page;
}

}  // namespace covey::app
