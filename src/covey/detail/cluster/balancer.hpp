#pragma once

// Work stealing along lifelines, with no central counter.
//
// A rank's neighbours are those at a distance of 1, 2, 4, ... either way round. A rank that runs out of work
// tells them so, and waits. A busy rank reads its messages between launches, and lends each idle neighbour a
// parcel of its running samples, of which that neighbour may lend parts in turn. A parcel goes back the way
// it came, once all its parts have. So a rank talks to about 2 log2(ranks) others, wherever the work lies.
//
// The ranks also hold one vote after another, without blocking. All see the same results in the same order,
// so they stop together: when every share is finished, or when one rank calls a halt.

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "covey/detail/cluster/ranks.hpp"

namespace covey {

/// One rank's samples. Its present batch is its own share at first, and then each parcel that it borrows. A
/// parcel is a string of whole samples, and two parcels joined are a parcel.
class Workload {
 public:
  /// Called between launches, with the number of ranks that the rest of the batch could keep busy. Returning
  /// false pauses the batch.
  using Look = std::function<bool(int useful_ranks)>;

  Workload() = default;
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  virtual ~Workload() = default;

  /// Advances the present batch, and returns whether it has no running sample left.
  virtual bool advance(const Look& look) = 0;
  /// Takes up to `count` parcels out of the paused batch, each at most as large as what stays.
  virtual std::vector<std::string> lend(int count) = 0;
  /// Makes a parcel the present batch.
  virtual void borrow(std::string_view parcel) = 0;
  /// The samples of that batch that were not lent on. The own share is then the present batch again.
  virtual std::string hand_back() = 0;
  /// Puts samples of the own share back in their places. No batch is running meanwhile.
  virtual void take_back(std::string_view parcel) = 0;
};

/// Advances all the ranks' shares, and returns true once they are finished. Returns false if `calls_halt` has
/// said so on any rank before that. Either way each sample is then with its owner. Collective.
bool advance_together(const Ranks& ranks, Workload& workload, const std::function<bool()>& calls_halt);

}  // namespace covey
