#pragma once

#include <cstddef>
#include <cstdint>

/// docs/reference/deck.md lists these for users.
namespace covey::limits {

/// Below the largest int32, which stands for "more steps than any cap".
inline constexpr std::int64_t steps = 2'000'000'000;
/// Positions within a batch are 32-bit, with room to round up to a tile.
inline constexpr std::int64_t batch_size = std::int64_t{1} << 30;
inline constexpr std::int64_t samples = 1'000'000'000'000;
inline constexpr std::int64_t sample_index = 1'000'000'000'000'000'000;
inline constexpr std::size_t states = 4096;
inline constexpr std::size_t parameters = 16384;
/// This bounds both in a model that is written in C++, since a thread holds several copies of them on its
/// stack.
inline constexpr std::size_t states_in_cpp = 256;
inline constexpr std::size_t algebraic_states = 1024;
/// The largest k of noise(k), which has 16 bits of the generator's counter.
inline constexpr int noise_number = 65535;
inline constexpr std::size_t stops = 255;
inline constexpr std::size_t events = 4096;
/// These bound the firings of one event: those that are kept, those of a list or a file, and those of a list
/// with expressions in it.
inline constexpr int kept_firings = 4096;
inline constexpr std::size_t listed_firings = 100'000;
inline constexpr std::size_t computed_firings = 1000;
/// Counts and positions are held in the run's precision, and float32 is exact up to here.
inline constexpr std::int64_t exact_count = std::int64_t{1} << 24;
inline constexpr std::size_t table_rows = 100'000;
/// The rows of a file in which each sample has its own, and of records with their repeated doses.
inline constexpr std::size_t sample_rows = 20'000'000;
/// What a model's code reads of its tables, schedules and records. In float32 the limit is `exact_count`.
inline constexpr std::int64_t table_numbers = std::int64_t{1} << 28;
inline constexpr std::size_t outputs = 4096;
inline constexpr std::size_t saved_times = 10'000;
/// Each column with statistics takes some 400 bytes beside its values.
inline constexpr std::size_t columns = 10'000'000;
/// The conditions of the switches that an adaptive method holds. It looks at all of them in each step.
inline constexpr int switches = 16384;
/// States times directions.
inline constexpr std::size_t sensitivities = 32768;
inline constexpr std::size_t sensitivities_in_cpp = 1024;
/// In a Jacobian, and in its factors. A thread holds each for all its lanes.
inline constexpr int matrix_entries = 1 << 19;
/// Beyond this a dense product costs more than the stages that it replaces.
inline constexpr std::size_t linear_states = 16;
inline constexpr std::int64_t smallest_subsample = 1024;
inline constexpr std::int64_t largest_subsample = std::int64_t{1} << 26;
/// Joe and Kuo's table, as Boost has it, ends here.
inline constexpr std::size_t sobol_dimensions = 3667;
/// The entries of the correlations' Cholesky factor. Each costs a product for every sample.
inline constexpr std::size_t correlation_weights = std::size_t{1} << 20;
inline constexpr std::size_t line_bytes = std::size_t{1} << 20;

// These are the limits of typed equations.
inline constexpr std::size_t equation_bytes = std::size_t{1} << 24;
inline constexpr std::size_t name_bytes = 255;
inline constexpr int nesting = 100;
inline constexpr int operations = 1'000'000;
/// Those on indices and other numbers, which are done when the text is read.
inline constexpr int constant_operations = 4'000'000;
inline constexpr int largest_index = 1'000'000'000;
/// This counts the nodes of a model's derivatives too.
inline constexpr int graph_nodes = 10'000'000;
/// Beyond it a GPU's compiler would take hours.
inline constexpr int operations_on_gpu = 200'000;

}  // namespace covey::limits
