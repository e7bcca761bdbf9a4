#pragma once

// The keys of [objective], which docs/guide/derivatives.md describes.

#include "covey/detail/deck/keys.hpp"

namespace covey {

/// These come after `output.times`, and in this order.
void read_weights(const Entry& entry, RunSpec& spec);
void read_data(const Entry& entry, RunSpec& spec);
void read_sigma(const Entry& entry, RunSpec& spec);
void read_gradient_inputs(const Entry& entry, RunSpec& spec);

Json weights_json(const RunSpec& spec);
/// A list of this member for each value that has data.
Json data_json(const RunSpec& spec, double ObjectiveTerm::* member);

/// Completes the objective of a deck that has this section, and refuses one that cannot be worked out.
void settle_objective(const Section& root, RunSpec& spec);

}  // namespace covey
