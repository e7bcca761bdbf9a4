#pragma once

// GCC's OpenMP keeps a pool of threads, which a fork does not copy. If any library has used that pool before
// the fork, the child's first parallel region waits for it for ever.

namespace covey::capi {

/// Call it before Kokkos starts. Returns true if this process may have such a pool, and has then limited the
/// calling thread to regions of one thread, which need none.
bool avoid_lost_threads();

}  // namespace covey::capi
