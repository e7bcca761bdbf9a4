#pragma once

// Whether a request fits the memory and the disk. These are collective, and throw InputError.

#include "deck/deck.hpp"
#include "engine/runtime.hpp"
#include "engine/study.hpp"

namespace covey::app {

/// Why so many copies of a batch do not fit some rank, as a phrase that starts "needs"; empty if they fit.
std::string objection_to_batch(const Deck& deck, const Machine& machine, std::int64_t batch_size, int copies);

/// Shrinks the default batch until it fits. A batch size that the deck gives is refused instead.
void fit_batch_to_memory(Deck& deck, const Machine& machine);

/// The deck's study, with a batch that fits beside the stacks of a GPU's threads.
std::unique_ptr<Study> make_fitting_study(Deck& deck, const Machine& machine);

struct DiskClaim {
  std::string option;
  std::filesystem::path path;
  double bytes;
};

/// Claims on one file system count together.
void check_disk_space(const std::vector<DiskClaim>& claims);

}  // namespace covey::app
