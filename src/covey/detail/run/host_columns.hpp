#pragma once

// This header has no Kokkos in it.

#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/statistics/summary.hpp"

namespace covey {

/// A column of results in the host's memory.
struct HostColumn {
  Role role;
  const void* data;
};

/// The summary that the run itself would have had. The columns are in the schema's order, with its types.
Summary summarize_columns(std::span<const HostColumn> columns, const Batch& batch, bool float32);

}  // namespace covey
