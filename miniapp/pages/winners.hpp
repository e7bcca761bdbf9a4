#pragma once

// Who is fastest in each case of a card, and when that cannot be said.

#include "covey/detail/io/json.hpp"
#include "pages/page.hpp"

namespace covey::app {

/// The fastest of a case's rows that `wanted` accepts, or an empty one.
template <class Wanted>
Json fastest(const Json& bench_case, Wanted wanted) {
  Json best = Json::object();
  for (const Json& row : bench_case["rows"]) {
    if (wanted(row) && (best.empty() || row["seconds"] < best["seconds"])) best = row;
  }
  return best;
}

/// A row's time, with its range.
std::string time_text(const Json& row);

/// Whether other work took the cores during most of a card. It is false of any other report.
bool was_busy_during(const Json& saved);

/// Says whether the machine was idle, for the top of the card.
void add_load(const Json& card, Page& page);

void add_winners(const Json& card, Page& page);

/// Sets a plain loop under Kokkos beside the same loop without it, where the card has those peers.
void add_cost_of_kokkos(const Json& card, Page& page);

}  // namespace covey::app
