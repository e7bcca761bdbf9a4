#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace covey::codegen {

/// In bytes, from COVEY_CACHE_MEGABYTES. Throws InputError if that is no number.
std::uintmax_t cache_size_limit();

/// Removes the models that were used longest ago, until the rest are within the limit. It spares the one with
/// this key, and any file that covey did not write.
void prune_cache(const std::filesystem::path& cache, std::string_view spared_key);

}  // namespace covey::codegen
