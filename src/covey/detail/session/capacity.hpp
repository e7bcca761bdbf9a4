#pragma once

// Whether a request fits the memory and the disk. These are collective, and throw InputError.

#include "covey/detail/deck/run_spec.hpp"

namespace covey {

/// Why so many copies of a batch do not fit some rank, as a phrase that starts "needs"; empty if they fit.
std::string objection_to_batch(const RunSpec& spec, int ranks_on_host, int ranks_on_gpu,
                               std::int64_t batch_size, int copies);

/// Shrinks the default batch until it fits. A batch size that the deck gives is refused instead.
void fit_batch_to_memory(RunSpec& spec, int ranks_on_host, int ranks_on_gpu);

struct DiskClaim {
  std::string option;
  std::filesystem::path path;
  double bytes;
};

/// Claims on one file system count together.
void check_disk_space(const Ranks& ranks, const std::vector<DiskClaim>& claims);

}  // namespace covey
