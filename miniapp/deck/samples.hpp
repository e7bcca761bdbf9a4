#pragma once

#include "deck/section.hpp"

namespace covey::app {

/// Reads [ensemble] and [values], and the file of samples if there is one, into a deck that has its model.
void read_samples(const Section& ensemble, const Section& values, const std::filesystem::path& folder,
                  Deck& deck);

}  // namespace covey::app
