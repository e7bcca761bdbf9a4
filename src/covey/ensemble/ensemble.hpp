#pragma once

#include <cstdint>
#include <vector>

#include "covey/base/space.hpp"
#include "covey/ensemble/host_samples.hpp"
#include "covey/ensemble/layout.hpp"
#include "covey/steppers/rk4.hpp"
#include "covey/steppers/timeline.hpp"

namespace covey {

/// One batch of samples, with one plane a value. Copies share their planes, as Views do, and a caller
/// may put its own Views in place. `Real` is double or float.
template <class Real>
struct Ensemble {
  Layout layout;
  Batch batch;
  std::vector<Plane<Real>> states;  ///< the start before a run, the result after it
  std::vector<Plane<Real>> parameters;
  Plane<double> t0;                     ///< only if the layout has it
  Plane<double> t_end;                  ///< likewise
  Plane<std::int32_t> requested_steps;  ///< an input, unless the layout has t_end
  Plane<std::int32_t> steps;            ///< taken
  Plane<Status> status;

  /// The inputs are left unset: `fill` them, or copy into the planes.
  static Ensemble allocate(const Space& space, const Layout& layout, const Batch& batch);

  /// `size` samples from position `offset`, on the same memory.
  Ensemble slice(std::int64_t offset, std::int64_t size) const;

  /// The same memory, to be filled with another batch that is no larger.
  Ensemble reused_for(const Batch& other) const;

  /// Throws InputError if a plane is missing or has the wrong length.
  void validate() const;

  /// Throws InputError on a bad step or cap.
  Timeline timeline(const FixedStep& method) const;

  /// Fills `host`, reusing its memory.
  void copy_to(const Space& space, const FixedStep& method, HostSamples<Real>& host) const;

  /// Taken of a paused run and restored on the same inputs, it lets Plan::take_over go on to the same bits.
  Snapshot snapshot(const Space& space) const;
  /// Throws InputError if the snapshot has another shape.
  void restore(const Space& space, const Snapshot& snapshot) const;
};

extern template struct Ensemble<double>;
extern template struct Ensemble<float>;

}  // namespace covey
