#include "covey/detail/cells/balance.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace covey {
namespace {

// A message costs about as much as some tens of steps.
constexpr std::int64_t least_route_load = 64;

/// The ranks on one side of the mean, one after the other.
struct Side {
  std::span<const std::int64_t> loads;
  std::int64_t mean;
  int sign;
  int rank = -1;
  std::int64_t left = 0;

  std::int64_t whole() const { return sign * (loads[rank] - mean); }

  /// Moves on to a rank that has some load left to give or take, and returns whether there is one.
  bool find() {
    while (left <= 0 && ++rank < std::ssize(loads)) left = whole();
    return left > 0;
  }
};

/// Lists the cells whose weight is above 0, from the heaviest class down, and returns their number.
std::size_t sort_by_weight(std::span<const std::int32_t> weights, std::span<std::int32_t> order) {
  constexpr int classes = 256;
  const auto class_of = [](std::int32_t weight) { return classes - 1 - std::min(weight, classes - 1); };
  std::array<std::int32_t, classes> slots{};
  for (const std::int32_t weight : weights) ++slots[class_of(weight)];
  std::exclusive_scan(slots.begin(), slots.end(), slots.begin(), 0);
  const std::int32_t count = slots.back();
  for (int cell = 0; const std::int32_t weight : weights) order[slots[class_of(weight)]++] = cell++;
  return count;
}

}  // namespace

void find_routes(std::span<const std::int64_t> loads, int rank, int room, std::vector<Route>& routes) {
  routes.clear();
  const std::int64_t mean = std::accumulate(loads.begin(), loads.end(), std::int64_t{0}) / std::ssize(loads);
  // The last call's cost does not foretell this one's to within a twentieth.
  if (std::ranges::max(loads) - mean <= mean / 20) return;
  Side sender{loads, mean, 1};
  Side receiver{loads, mean, -1};
  while (sender.find() && receiver.find()) {
    const std::int64_t load = std::min(sender.left, receiver.left);
    const bool sends = sender.rank == rank;
    if (load >= least_route_load && (sends || receiver.rank == rank)) {
      const double share = static_cast<double>(load) / static_cast<double>(receiver.whole());
      routes.push_back({sends ? receiver.rank : sender.rank, sends, load, static_cast<int>(share * room)});
    }
    sender.left -= load;
    receiver.left -= load;
  }
}

void pick_cells(std::span<const std::int32_t> weights, std::span<Route> routes,
                std::span<std::int32_t> picked) {
  const std::size_t count = sort_by_weight(weights, picked);
  std::size_t next = 0;
  std::size_t taken = 0;
  for (Route& route : routes) {
    route.cells = 0;
    for (std::int64_t left = route.load; left > 0 && route.cells < route.most_cells && next < count; ++next) {
      const std::int32_t weight = weights[picked[next]];
      if (weight / 2 > left) continue;
      picked[taken++] = picked[next];
      left -= weight;
      ++route.cells;
    }
  }
}

}  // namespace covey
