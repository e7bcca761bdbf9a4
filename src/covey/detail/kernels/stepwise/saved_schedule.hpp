#pragma once

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/ensemble/ensemble.hpp"

namespace covey::stepwise {

/// The saved times of each sample. See OwnTimes.
template <class Real>
struct SavedSchedule {
  struct List {
    const double* times;
    int count;
  };

  const double* times = nullptr;
  int count = 0;  ///< of the longest list
  // These are null if all samples share one list.
  const Real* key_of_sample = nullptr;
  const double* keys = nullptr;
  const int* starts = nullptr;
  int key_count = 0;

  KOKKOS_FORCEINLINE_FUNCTION List of(int i) const {
    return key_of_sample == nullptr ? List{times, count} : with_key(key_of_sample[i]);
  }

 private:
  COVEY_CALLED_FUNCTION List with_key(Real key) const {
    // Keys often count up, and then need no search.
    const double guess = key - keys[0];
    int place = guess >= 0 && guess < key_count ? static_cast<int>(guess) : 0;
    if (static_cast<Real>(keys[place]) != key) {
      place = 0;
      for (int left = key_count; left > 1; left -= left / 2)
        place += static_cast<Real>(keys[place + left / 2]) <= key ? left / 2 : 0;
    }
    return {times + starts[place],
            static_cast<Real>(keys[place]) == key ? starts[place + 1] - starts[place] : 0};
  }
};

/// Holds a SavedSchedule's lists in the device's memory.
template <class Real>
class DeviceSavedSchedule {
 public:
  DeviceSavedSchedule(const Space& space, const Ensemble<Real>& ensemble) {
    const Layout& layout = ensemble.layout;
    const OwnTimes* own = layout.times.empty() ? nullptr : layout.own_times.get();
    times_ = uploaded(space, "covey::kernels::times", own != nullptr ? own->times : layout.times);
    schedule_ = {times_.data(), static_cast<int>(layout.times.size())};
    if (own == nullptr) return;
    keys_ = uploaded(space, "covey::kernels::times", own->keys);
    starts_ = uploaded(space, "covey::kernels::times", own->starts);
    schedule_.key_of_sample = ensemble.parameters.at(own->parameter).data();
    schedule_.keys = keys_.data();
    schedule_.starts = starts_.data();
    schedule_.key_count = keys_.extent_int(0);
  }

  const SavedSchedule<Real>& schedule() const { return schedule_; }

 private:
  Plane<double> times_, keys_;
  Plane<int> starts_;
  SavedSchedule<Real> schedule_;
};

}  // namespace covey::stepwise
