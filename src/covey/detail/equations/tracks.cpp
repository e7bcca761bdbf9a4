#include "covey/detail/equations/tracks.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace covey::equations {

std::vector<std::vector<std::size_t>> deal_out(std::span<const Firing> firings, std::size_t tracks) {
  std::vector<std::vector<std::size_t>> dealt(tracks);
  if (tracks == 1) {
    dealt[0].resize(firings.size());
    std::iota(dealt[0].begin(), dealt[0].end(), 0);
    const auto due = [&](std::size_t k) {
      return std::isnan(firings[k].delay) ? -HUGE_VAL : firings[k].time + firings[k].delay;
    };
    if (!std::ranges::is_sorted(dealt[0], {}, due)) std::ranges::stable_sort(dealt[0], {}, due);
    return dealt;
  }
  for (std::size_t k = 0; k < firings.size(); ++k) {
    // Of the tracks that are always safe, the one that has been idle longest is the best.
    const auto merit = [&](const std::vector<std::size_t>& track) {
      if (track.empty()) return std::pair{HUGE_VAL, HUGE_VAL};
      const double idle = firings[k].time - firings[track.back()].time;
      const double excess = firings[track.back()].delay - firings[k].delay;
      return std::pair{excess > 0 ? idle / excess : HUGE_VAL, idle};
    };
    std::ranges::max_element(dealt, {}, merit)->push_back(k);
  }
  return dealt;
}

}  // namespace covey::equations
