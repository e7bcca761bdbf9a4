#pragma once

// The loop variants, one to a file.

#include "covey/detail/loops/driver.hpp"

namespace covey::loops {

void plain(Driver& driver);
void per_step(Driver& driver);
void masked(Driver& driver);
void graph(Driver& driver);
void graph_while(Driver& driver);
void fused(Driver& driver);
void compacted(Driver& driver);
void reordered(Driver& driver);
void per_sample(Driver& driver);
void persistent(Driver& driver);
void binned(Driver& driver);

/// What `graph` and `graph-while` replay. A plan calls it once.
void record_graph(Kernels& kernels, const LoopOptions& options);

/// The samples that it takes to keep the hardware busy.
int busy_lanes(const Kernels& kernels);

/// `options` with a variant and a policy in place of `automatic`.
LoopOptions resolve_automatic(Kernels& kernels, LoopOptions options);

}  // namespace covey::loops
