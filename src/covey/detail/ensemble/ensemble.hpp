#pragma once

#include <cstdint>
#include <vector>

#include "covey/detail/base/space.hpp"
#include "covey/detail/ensemble/host_samples.hpp"
#include "covey/detail/ensemble/layout.hpp"
#include "covey/detail/methods/rk4.hpp"
#include "covey/detail/methods/timeline.hpp"
#include "covey/detail/models/model.hpp"

namespace covey {

template <class M>
Layout layout_of() {
  Layout layout{Names(M::states.begin(), M::states.end()), Names(M::parameters.begin(), M::parameters.end())};
  layout.derives_states = model_parts::DerivesStates<M>;
  for (const Stop& stop : model_parts::stops_of<M>()) layout.stops.emplace_back(stop.name);
  for (const Event& event : model_parts::events_of<M>())
    layout.add_event({std::string(event.condition.name), event.is_scheduled, event.kept, event.last_firing});
  if constexpr (model_parts::HasHelpers<M>) {
    layout.helpers.assign(M::helpers.begin(), M::helpers.end());
    for (const std::string_view output : M::outputs) layout.add_output(output);
  }
  for (int process = 1; process <= model_parts::process_count<M>(); ++process)
    layout.processes.push_back(process);
  return layout;
}

/// A plane without its type: moving samples needs no more.
struct RawPlane {
  void* data;
  int value_bytes;
};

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

  // These exist only where the layout needs them.
  Plane<double> elapsed;         ///< see Timeline
  Plane<std::int32_t> rejected;  ///< steps
  Plane<Real> step_size;
  Plane<Real> ideal_step;                ///< see StepControl
  Plane<std::uint8_t> stop;              ///< the number of the condition that fired, from 1; 0 for none
  std::vector<Plane<Real>> stop_values;  ///< at the last accepted step
  Plane<std::int32_t> times_passed;
  std::vector<Plane<Real>> saved;          ///< by Layout::saved_names; NaN where a sample was not present
  std::vector<Plane<Real>> sensitivities;  ///< by Layout::sensitivity_names
  std::vector<Plane<Real>> outputs;        ///< by Layout::output_names
  std::vector<Plane<Real>> objective;      ///< by Layout::objective_names
  std::vector<Plane<Real>> memory;         ///< the rows that Features lists, after the stops' values
  Plane<std::int32_t> stiffness;           ///< see SwitchingStepper
  Plane<std::int64_t> paths;               ///< the index that keys a sample's noise; a plan sets it
  /// The largest magnitude that each row of the layout's PeakRows has had. The watched kernels raise them
  /// after every step that they look at, and at every instant.
  std::vector<Plane<Real>> peaks;
  std::vector<Plane<Real>> atol_shares, atol_floors;  ///< see Tolerances

  // These are a Refinement's.
  Plane<Real> global_error;
  std::vector<Plane<Real>> first_values;  ///< of the carried states, from which each solution starts
  std::vector<Plane<Real>> trial;         ///< the summarised columns of each solution after the first
  std::vector<Plane<Real>> kept_peaks;
  Plane<double> kept_elapsed;
  std::vector<Plane<std::int32_t>> ledger;  ///< by LedgerRow

  std::vector<Plane<Real>> settling;  ///< see Layout::settling_count

  /// The inputs are left unset: `fill` them, or copy into the planes.
  static Ensemble allocate(const Space& space, const Layout& layout, const Batch& batch);

  /// For a caller who puts its own Views in place, and then has the rest allocated.
  static Ensemble without_planes(const Layout& layout, const Batch& batch);
  void allocate_missing(const Space& space);

  /// `size` samples from position `offset`, on the same memory.
  Ensemble slice(std::int64_t offset, std::int64_t size) const;

  /// The same memory, to be filled with another batch that is no larger.
  Ensemble reused_for(const Batch& other) const;

  /// Throws InputError if a plane is missing or has the wrong length.
  void validate() const;

  std::vector<RawPlane> raw_planes() const;

  /// Throws InputError on a bad setting, or a method that the layout is not for.
  Timeline timeline(const Solver& method) const;

  /// Fills `host`, reusing its memory.
  void copy_to(const Space& space, const Solver& method, HostSamples<Real>& host) const;

  /// Taken of a paused run and restored on the same inputs, it lets Plan::take_over go on to the same bits.
  Snapshot snapshot(const Space& space) const;
  /// Throws InputError if the snapshot has another shape.
  void restore(const Space& space, const Snapshot& snapshot) const;
};

extern template struct Ensemble<double>;
extern template struct Ensemble<float>;

}  // namespace covey
