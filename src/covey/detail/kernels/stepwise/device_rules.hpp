#pragma once

#include "covey/detail/base/space.hpp"
#include "covey/detail/ensemble/layout.hpp"
#include "covey/detail/kernels/stepwise/rules.hpp"

namespace covey::stepwise {

/// Works out the Rules of a run, and holds their lists in the device's memory.
class DeviceRules {
 public:
  DeviceRules(const Space& space, const Layout& layout, const Watches& watches, const Solver& solver);

  const Rules& rules() const { return rules_; }

 private:
  Plane<Watch> watches_;
  Plane<EventRule> events_;
  Plane<ReducedRule> reduced_;
  Plane<OutputRule> outputs_;
  Plane<int> saved_helpers_, inputs_, processes_;
  Rules rules_;
};

/// Writes the index of each sample of the batch, unless the plane is empty.
void number_paths(const Space& space, const Batch& batch, const Plane<std::int64_t>& paths);

}  // namespace covey::stepwise
