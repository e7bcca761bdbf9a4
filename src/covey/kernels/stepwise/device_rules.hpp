#pragma once

#include "covey/base/space.hpp"
#include "covey/ensemble/layout.hpp"
#include "covey/kernels/stepwise/rules.hpp"

namespace covey::stepwise {

/// Works out the Rules of a run, and holds their lists in the device's memory.
class DeviceRules {
 public:
  DeviceRules(const Space& space, const Layout& layout, const Watches& watches);

  const Rules& rules() const { return rules_; }

 private:
  Plane<Watch> watches_;
  Plane<EventRule> events_;
  Plane<ReducedRule> reduced_;
  Plane<OutputRule> outputs_;
  Plane<int> saved_helpers_, inputs_;
  Rules rules_;
};

}  // namespace covey::stepwise
