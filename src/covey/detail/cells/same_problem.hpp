#pragma once

#include "covey/detail/cluster/ranks.hpp"
#include "covey/detail/ensemble/layout.hpp"

namespace covey::cells {

/// Throws InputError on all ranks unless they have the same model, method and precision, since any of them
/// may solve another's cells. Collective.
void require_same_problem(const Ranks& ranks, const Layout& layout, std::uint64_t model_fingerprint,
                          const Solver& method, std::size_t real_bytes);

}  // namespace covey::cells
