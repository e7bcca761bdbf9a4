#pragma once

#include "covey/detail/equations/records.hpp"

namespace covey {

/// Fills in a course that has its rows, and those rows' `clock` and `lead`. Throws InputError if the rows are
/// out of order, or have more than `most_doses` with their repeats.
void lay_out_course(Records& records, Course& course, std::size_t most_doses);

}  // namespace covey
