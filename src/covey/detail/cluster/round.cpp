#include "covey/detail/cluster/round.hpp"

#include <string>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"

namespace covey {
namespace {

/// Long stripes suit files, and many give balance. Their lengths are prime, so that a grid's period
/// does not keep step with the deal.
std::int64_t stripe_for(std::int64_t share) {
  constexpr std::int64_t fewest_stripes = 256;
  for (const std::int64_t stripe : {4093, 1021, 251, 61, 13, 3}) {
    if (share >= fewest_stripes * stripe) return stripe;
  }
  return 1;
}

}  // namespace

Round Round::next(const Batch& left, int ranks, std::int64_t batch_size) {
  if (batch_size < 1 || batch_size > limits::batch_size) {
    throw InputError("batch_size is 1 to " + std::to_string(limits::batch_size) + ", not " +
                     std::to_string(batch_size));
  }
  if (left.size < 0 || left.size > limits::samples || left.gap != 0) {
    throw InputError("an ensemble has 0 to " + std::to_string(limits::samples) + " consecutive samples");
  }
  // Whole stripes may give a rank one more than its part.
  constexpr std::int64_t largest = limits::batch_size - 4096;
  const std::int64_t size = std::min(left.size, std::min(batch_size, largest) * ranks);
  return {{left.first, size}, ranks, stripe_for(size / ranks)};
}

Batch Round::share(int rank) const {
  if (ranks == 1) return samples;
  const std::int64_t turn = stripe * ranks;
  const std::int64_t last_stripe = std::clamp<std::int64_t>(samples.size % turn - rank * stripe, 0, stripe);
  const std::int64_t size = samples.size / turn * stripe + last_stripe;
  return {samples.first + (size > 0 ? rank * stripe : 0), size, stripe, turn - stripe};
}

}  // namespace covey
