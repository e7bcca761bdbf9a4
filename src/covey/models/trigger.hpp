#pragma once

#include <cstdint>

namespace covey {

/// What makes a stop condition's value stop a sample.
enum class Trigger : std::uint8_t { crossing, rising, falling, when };

}  // namespace covey
