#pragma once

#include <algorithm>

#include "covey/detail/kernels/cpu/lockstep.hpp"
#include "covey/detail/kernels/cpu/tile_sort.hpp"

namespace covey::cpu {

/// Advances a sorted tile of short samples that need no clock of their own.
///
/// Scattered loads and stores are most of what such a sample costs beside its steps. So only its values pass
/// through the bank, and the counts and statuses of the whole tile are settled afterwards, by vectors.
template <class P>
class ShortTileKernel {
 public:
  static constexpr int lanes = Bank<P>::lanes;

  static bool suits(const P& problem, int longest) {
    return !Bank<P>::own_clocks(problem) && longest <= Timeline::block;
  }

  ShortTileKernel(const P& problem, TileSort& sort, Range tile, Tally& tally)
      : bank_(problem),
        problem_(problem),
        order_(sort.order()),
        allowed_steps_(sort.allowed_steps()),
        origin_(tile.begin),
        tally_(tally) {}

  /// Advances one bank of the sorted order. A bank that is not full, or in which a state fails, goes to
  /// `general`, which does its own counting.
  void advance(Range entries, Lockstep<P>& general) {
    if (entries.size() == lanes && try_bank(order_ + entries.begin)) return;
    general.advance(entries, order_, origin_);
    for (int entry = entries.begin; entry < entries.end; ++entry) allowed_steps_[order_[entry]] = 0;
  }

  /// Counts the steps of the samples at these offsets, once all banks are done.
  [[gnu::noinline]] void settle(Range offsets) {
    const Timeline timeline = problem_.timeline;
    const std::int32_t* __restrict allowed_steps = allowed_steps_;
    const std::int32_t* __restrict requested = timeline.requested + origin_;
    std::int32_t* __restrict taken = timeline.taken + origin_;
    Status* __restrict status = timeline.status + origin_;
    int useful = 0;
    int ended = 0;
    for (int k = offsets.begin; k < offsets.end; ++k) {
      taken[k] += allowed_steps[k];
      // Only a running sample has room, and `running` is 0. As a select, this would not vectorise.
      const int change = std::min(allowed_steps[k], 1) * timeline.status_at<int>(taken[k], requested[k]);
      status[k] = static_cast<Status>(static_cast<int>(status[k]) | change);
      useful += allowed_steps[k];
      ended += change != 0 ? 1 : 0;
    }
    tally_.useful_steps += useful;
    tally_.ended += ended;
  }

 private:
  using Real = typename P::Real;
  using Lanes = typename Bank<P>::Lanes;

  /// Returns false, and leaves the planes as they were, if a state is not finite.
  [[gnu::noinline]] bool try_bank(const std::uint16_t* offsets) {
    int shortest = Timeline::block;
    int longest = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      shortest = std::min(shortest, allowed_steps_[offsets[lane]]);
      longest = std::max(longest, allowed_steps_[offsets[lane]]);
    }
    if (longest == 0) return true;
    bank_.load_sorted(problem_, origin_, offsets);
    if (shortest > 0) bank_.template run<false>(problem_, 0, shortest, lanes);
    if (shortest < longest) {
      for (int lane = 0; lane < lanes; lane += Lanes::lanes) {
        Lanes::gather(allowed_steps_, offsets + lane).store(bank_.stop + lane);
      }
      bank_.template run<true>(problem_, shortest, longest, lanes);
    }
    tally_.executed_steps += longest * lanes;
    if (!bank_.all_finite()) return false;

    for (int lane = 0; lane < lanes; lane += Lanes::lanes) store_pack(lane, offsets + lane);
    return true;
  }

  COVEY_PACK_INLINE void store_pack(int lane, const std::uint16_t* offsets) {
    std::size_t at[Lanes::lanes];
    std::copy_n(offsets, Lanes::lanes, at);
    COVEY_UNROLL
    for (int k = 0; k < problem_.state_count; ++k) {
      Real* plane = problem_.states[k] + origin_;
      COVEY_UNROLL
      for (int j = 0; j < Lanes::lanes; ++j) plane[at[j]] = bank_.state[k][lane + j];
    }
  }

  Bank<P> bank_;
  const P& problem_;
  const std::uint16_t* order_;
  std::int32_t* allowed_steps_;
  int origin_;
  Tally& tally_;
};

}  // namespace covey::cpu
