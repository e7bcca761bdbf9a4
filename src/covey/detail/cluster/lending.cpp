#include "covey/detail/cluster/lending.hpp"

#include <algorithm>

namespace covey {

int useful_ranks(const Pace& pace, std::int64_t lanes, std::int64_t sample_bytes) {
  // What it costs a lender to pack a byte, send it, receive it again and put it back.
  constexpr double seconds_to_move_a_byte = 1e-9;
  const std::int64_t by_lanes = std::max<std::int64_t>((pace.running + lanes - 1) / lanes, 1);
  if (pace.ended == 0) return static_cast<int>(by_lanes);
  const double seconds_a_sample = pace.seconds / static_cast<double>(pace.ended);
  if (seconds_a_sample < seconds_to_move_a_byte * static_cast<double>(sample_bytes)) return 1;
  const double looks_left = seconds_a_sample * static_cast<double>(pace.running) / seconds_between_messages;
  return static_cast<int>(std::clamp(looks_left, 1.0, static_cast<double>(by_lanes)));
}

std::vector<std::vector<std::int32_t>> deal_parcels(std::span<const std::int32_t> running, int count,
                                                    std::int64_t most) {
  const std::int64_t total = std::ssize(running);
  const std::int64_t parts = std::min({std::int64_t{count}, total - 1, most});
  if (parts <= 0) return {};
  const std::int64_t size = std::min(total / (parts + 1), most / parts);
  // Long runs are quick to copy, and many give an even mix.
  constexpr std::int64_t fewest_runs = 64;
  constexpr std::int64_t longest_run = 256;
  const std::int64_t length = std::clamp<std::int64_t>(size / fewest_runs, 1, longest_run);
  const std::int64_t runs = size / length;
  std::vector<std::vector<std::int32_t>> parcels(parts);
  for (std::int64_t part = 0; part < parts; ++part) {
    parcels[part].reserve(size);
    for (std::int64_t run = 0; run < runs; ++run) {
      const auto positions = running.subspan(run * total / runs + part * length, length);
      parcels[part].insert(parcels[part].end(), positions.begin(), positions.end());
    }
  }
  return parcels;
}

}  // namespace covey
