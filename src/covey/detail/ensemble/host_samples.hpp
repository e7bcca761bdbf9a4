#pragma once

#include <cstdint>
#include <vector>

#include "covey/detail/base/status.hpp"
#include "covey/detail/ensemble/layout.hpp"

namespace covey {

/// A copy of an ensemble in plain host arrays, for code that does not use Kokkos.
template <class Real>
struct HostSamples {
  Batch batch;
  std::vector<std::vector<Real>> states;
  std::vector<std::vector<Real>> parameters;
  std::vector<double> t0;     ///< empty if the layout has none
  std::vector<double> t_end;  ///< likewise
  std::vector<std::int32_t> requested_steps;
  std::vector<std::int32_t> steps;
  std::vector<Status> status;
  std::vector<double> t;
  std::vector<std::int32_t> rejected;            ///< empty unless the layout is adaptive
  std::vector<std::uint8_t> stop;                ///< empty unless it has stops
  std::vector<std::vector<Real>> saved;          ///< by Layout::saved_names
  std::vector<std::vector<Real>> sensitivities;  ///< by Layout::sensitivity_names
  std::vector<std::vector<Real>> outputs;        ///< by Layout::output_names
  std::vector<std::vector<Real>> objective;      ///< by Layout::objective_names
  std::vector<Real> global_error;                ///< empty unless the layout is refined
};

/// All that a run changes, as bytes: a plane for each column of the schema that is checkpointed.
using Snapshot = std::vector<std::vector<char>>;

}  // namespace covey
