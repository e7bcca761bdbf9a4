#pragma once

#include <cstddef>
#include <cstdint>

/// docs/deck.md lists these for users.
namespace covey::limits {

/// Below the largest int32, which stands for "more steps than any cap".
inline constexpr std::int64_t steps = 2'000'000'000;
/// Positions within a batch are 32-bit, with room to round up to a tile.
inline constexpr std::int64_t batch_size = std::int64_t{1} << 30;
inline constexpr std::int64_t samples = 1'000'000'000'000;
inline constexpr std::int64_t sample_index = 1'000'000'000'000'000'000;
inline constexpr std::size_t states = 256;
inline constexpr std::size_t parameters = 256;
inline constexpr std::size_t stops = 255;
inline constexpr std::size_t saved_times = 1000;
/// States times directions. A thread's stack holds several copies of them.
inline constexpr std::size_t sensitivities = 1024;
/// Beyond this a dense product costs more than the stages that it replaces.
inline constexpr std::size_t linear_states = 16;
inline constexpr std::int64_t smallest_subsample = 1024;
inline constexpr std::int64_t largest_subsample = std::int64_t{1} << 26;
inline constexpr std::size_t line_bytes = std::size_t{1} << 20;

// Of typed equations.
inline constexpr std::size_t equation_bytes = std::size_t{1} << 20;
inline constexpr std::size_t name_bytes = 60;
inline constexpr int nesting = 100;
inline constexpr int operations = 10'000;
/// The operands that one of its functions has in all, for a gradient. The tape is on a thread's stack.
inline constexpr int tape_links = 4096;

}  // namespace covey::limits
