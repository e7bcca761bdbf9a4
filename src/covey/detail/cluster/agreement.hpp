#pragma once

// Ranks that were given different work would mix their rows in one result. These checks are collective, and
// throw InputError on every rank.

#include <filesystem>

#include "covey/detail/cluster/ranks.hpp"

namespace covey {

void require_same_arguments(const Ranks& ranks, const Names& arguments);

/// Wherever a rank has a file at this path, it must have the root's bytes.
void require_same_file(const Ranks& ranks, const std::filesystem::path& path);

}  // namespace covey
