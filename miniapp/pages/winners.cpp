#include "pages/winners.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "machine/contention.hpp"
#include "output/console.hpp"
#include "pages/card_page.hpp"
#include "pages/measurements.hpp"

namespace covey::app {
namespace {

bool is_peer(const Json& row) { return row["peer"] == true; }
bool is_auto(const Json& row) { return row["arm"].get<std::string>().starts_with("auto"); }

/// A card has one for each figure of merit and each case. A run has one if it keeps the run rules; another
/// may be too short to tell.
std::vector<double> waiting_shares(const Json& saved) {
  if (saved.value(Json::json_pointer("/run_rules/conforms"), false))
    return {saved.value("waiting_share", 0.0)};
  std::vector<double> shares;
  for (const char* list : {"merit", "cells"}) {
    for (const Json& entry : saved.value(list, Json::array()))
      shares.push_back(entry.value("waiting_share", 0.0));
  }
  return shares;
}

std::ptrdiff_t count_busy(const std::vector<double>& shares) {
  return std::ranges::count_if(shares, [](double share) { return share > Contention::busy_share; });
}

bool is_spoilt(const Json& bench_case, const Json& card) {
  return was_busy_during(card) || bench_case.value("waiting_share", 0.0) > Contention::busy_share;
}

bool are_tied(const Json& row, const Json& other) { return ranges_overlap(row["timings"], other["timings"]); }

std::string winner_text(const Json& bench_case, const Json& best) {
  const auto ties = std::ranges::count_if(
      bench_case["rows"], [&](const Json& row) { return row["arm"] != best["arm"] && are_tied(row, best); });
  const std::string name = best["arm"];
  return ties == 0 ? name : fmt::format("{}, tied with {} other{}", name, ties, ties == 1 ? "" : "s");
}

/// The cells of a rival: its name, its time, the base's time, and their ratio.
Names rival_cells(const Json& bench_case, const Json& card, const Json& rival, const Json& base) {
  std::string ratio = fmt::format("{:.2f}x{}", rival["seconds"].get<double>() / base["seconds"].get<double>(),
                                  are_tied(rival, base) ? ", a tie" : "");
  if (is_spoilt(bench_case, card)) ratio = "busy machine";
  return {case_title(bench_case), rival["arm"], time_text(rival), time_text(base), ratio};
}

Names winners_row(const Json& bench_case, bool is_busy) {
  const Json best = fastest(bench_case, [](const Json& /*row*/) { return true; });
  const Json picked = fastest(bench_case, is_auto);
  const Json share = picked.value("share_of_ceiling", Json());
  return {case_title(bench_case), is_busy ? "not named: the machine was busy" : winner_text(bench_case, best),
          is_busy ? absent_mark : time_text(best), time_text(picked),
          share.is_number() ? fmt::format("{:.1f}%", 100 * share.get<double>()) : absent_mark};
}

}  // namespace

std::string time_text(const Json& row) {
  return row.empty() ? absent_mark : seconds_text(row["seconds"], row["timings"]);
}

bool was_busy_during(const Json& saved) {
  const std::vector<double> shares = waiting_shares(saved);
  return 2 * count_busy(shares) > std::ssize(shares);
}

void add_load(const Json& card, Page& page) {
  const std::vector<double> shares = waiting_shares(card);
  if (shares.empty()) return;
  const double most = 100 * std::ranges::max(shares);
  std::string text = fmt::format(
      "The machine was idle: covey's threads waited for a core for at most {:.1f}% of the time.", most);
  if (count_busy(shares) > 0) {
    text = fmt::format(
        "Warning: the machine was busy during {} of {} measurements. covey's threads waited for a core for "
        "up to {:.0f}% "
        "of the time, so those times are too long, and no winner is named {}. Measure again on an idle "
        "machine, with no more threads than cores.",
        count_busy(shares), shares.size(), most, was_busy_during(card) ? "anywhere" : "there");
  }
  page.blocks.emplace_back(Paragraph{text});
}

void add_winners(const Json& card, Page& page) {
  const Json& cases = card["cells"];
  if (cases.empty()) return;
  Table table{"", {"case", "fastest", "its time", "auto's time", "auto, of ceiling"}, {}, 2};
  Table peers{"Beside other solvers", {"case", "best peer", "its time", "auto's time", "peer / auto"}, {}, 2};
  for (const Json& bench_case : cases) {
    table.rows.push_back(winners_row(bench_case, is_spoilt(bench_case, card)));
    const Json peer = fastest(bench_case, is_peer);
    const Json picked = fastest(bench_case, is_auto);
    if (!peer.empty() && !picked.empty() && !is_spoilt(bench_case, card))
      peers.rows.push_back(rival_cells(bench_case, card, peer, picked));
  }
  page.blocks.insert(page.blocks.end(),
                     {Heading{"The fastest loop in each case"},
                      Paragraph{"A case is one problem of N samples. Each contender runs it with another "
                                "loop structure, and gives the same bits. "
                                "auto is the loop that covey picks by itself. Contenders are tied if their "
                                "ranges overlap. The ceiling is the speed "
                                "that the floating-point units allow."},
                      table});
  if (!peers.rows.empty()) page.blocks.emplace_back(peers);
}

void add_cost_of_kokkos(const Json& card, Page& page) {
  Table table{"", {"case", "beside", "with Kokkos", "without", "with / without"}, {}, 2};
  for (const Json& bench_case : card["cells"]) {
    const Json native =
        fastest(bench_case, [](const Json& row) { return row["arm"] == "openmp" || row["arm"] == "cuda"; });
    const Json kokkos = fastest(bench_case, [](const Json& row) { return row["arm"] == "kokkos"; });
    if (native.empty() || kokkos.empty()) continue;
    table.rows.push_back(rival_cells(bench_case, card, kokkos, native));
    table.rows.back()[1] = native["arm"];
  }
  if (table.rows.empty()) return;
  page.blocks.insert(page.blocks.end(), {Heading{"What Kokkos costs"},
                                         Paragraph{"One plain loop over the samples, with the same body and "
                                                   "flags, is launched by Kokkos and without it."},
                                         table});
}

}  // namespace covey::app
