#include "covey/detail/base/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace covey {

std::uint64_t content_hash(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace covey
