#pragma once

#include <string>
#include <vector>

#include "covey/detail/io/hdf5/handles.hpp"

namespace covey::hdf5 {

bool has_attribute(hid_t object, const char* name);

/// Empty if the attribute is absent or holds no numbers.
std::vector<double> numbers_in(hid_t object, const char* name);

/// Empty if the attribute is absent or is not one text.
std::string text_in(hid_t object, const char* name);

}  // namespace covey::hdf5
