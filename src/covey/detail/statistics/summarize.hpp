#pragma once

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/statistics/summary.hpp"

namespace covey {

/// Counts, checksum and statistics of an ensemble that `method` has integrated.
template <class Real>
Summary summarize(const Space& space, const Ensemble<Real>& ensemble, const Solver& method,
                  const SummaryOptions& options = {});

/// A batch's results, wherever they lie in the device's memory.
template <class Real>
struct ResultPlanes {
  Batch batch;
  Timeline timeline{};            ///< of which `taken` and `status` are enough, with `times`
  const double* times = nullptr;  ///< null if the timeline gives them
  const std::int32_t* rejected = nullptr;
  const std::uint8_t* stop = nullptr;
  std::size_t stops = 0;
  /// The columns that have statistics, in the schema's order.
  std::vector<std::pair<Role, const Real*>> columns = {};
};

template <class Real>
Summary summarize(const Space& space, const ResultPlanes<Real>& results, const SummaryOptions& options);

}  // namespace covey
