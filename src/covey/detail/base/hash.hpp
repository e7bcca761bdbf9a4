#pragma once

#include <cstdint>
#include <string_view>

namespace covey {

/// XXH3, which is the same on every platform and in every version. Checkpoints store it.
std::uint64_t content_hash(std::string_view bytes, std::uint64_t seed = 0);

}  // namespace covey
