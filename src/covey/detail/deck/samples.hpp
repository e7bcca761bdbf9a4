#pragma once

#include "covey/detail/deck/column_file.hpp"

namespace covey {

/// Reads [values], [[correlation]] and the file of samples, if there is one, into a specification that has
/// its keys, and settles the number of samples.
void read_samples(const Section& root, const DeckFolder& folder, const CallerValues& given, RunSpec& spec);

}  // namespace covey
