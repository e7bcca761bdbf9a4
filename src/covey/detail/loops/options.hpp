#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "covey/detail/kernels/kernels.hpp"

namespace covey {

/// docs/benchmark/variants.md describes each.
enum class Variant : std::uint8_t {
  per_step,
  masked,
  graph,
  fused,
  compacted,
  reordered,
  per_sample,
  persistent,
  binned,
  automatic,
  plain,
  graph_while
};

inline constexpr std::array<std::string_view, 12> all_variant_names{
    "per-step",   "masked",     "graph",  "fused", "compacted", "reordered",
    "per-sample", "persistent", "binned", "auto",  "plain",     "graph-while"};
inline constexpr std::array<std::string_view, 3> policy_names{"auto", "range", "team"};
inline constexpr std::array<std::string_view, 3> schedule_names{"auto", "static", "dynamic"};

constexpr std::string_view name_of(Variant variant) {
  return all_variant_names[static_cast<std::size_t>(variant)];
}
constexpr std::string_view name_of(Policy policy) { return policy_names[static_cast<std::size_t>(policy)]; }
constexpr std::string_view name_of(LoopSchedule schedule) {
  return schedule_names[static_cast<std::size_t>(schedule)];
}

/// Why this build's back end cannot run a variant; empty if it can.
std::string objection_to(Variant variant);

/// The variants that this build's back end runs, from `plain`, the baseline, to `auto`.
std::vector<Variant> variants_of_this_build();

/// How to loop. No setting here changes a result's bits.
struct LoopOptions {
  /// As `steps_per_launch`: between 8 and 64, as the batch thins.
  static constexpr int adaptive = 0;
  static constexpr int most_steps_per_launch = 1'000'000;
  static constexpr int most_launches_per_graph = 1024;
  static constexpr int largest_team = 1024;
  static constexpr int longest_vector = 64;
  static constexpr int largest_chunk = 1 << 24;

  Variant variant = Variant::automatic;
  Policy policy = Policy::automatic;
  int steps_per_launch = 16;    ///< fused, compacted, reordered
  int compact_every = 0;        ///< compacted, reordered; in steps; 0 is four launches and at least 16 steps
  int launches_per_graph = 16;  ///< graph, graph-while
  int team_size = 0;            ///< 0 picks one for the back end
  /// On a CPU and in graph-while, work is cut short after this long to call the observer, if there is one.
  double seconds_between_looks = 0.5;
  /// See LaunchShape. 0 and `automatic` leave the choice to the variant.
  int vector_length = 0;  ///< a power of two
  int chunk_size = 0;
  LoopSchedule schedule = LoopSchedule::automatic;
  /// For an observer that is called very often. `planned_steps` is then estimated only now and then, and is 0
  /// at first.
  bool has_brief_looks = false;
};

inline constexpr const char* vector_length_rule = "it must be a power of two, from 1 to 64";
constexpr bool is_vector_length(int length) {
  return length > 0 && length <= LoopOptions::longest_vector && (length & (length - 1)) == 0;
}

/// The one loop of reverse mode.
inline constexpr LoopOptions gradient_loop{.variant = Variant::binned, .policy = Policy::range};

struct Progress {
  std::int64_t sample_steps;
  std::int64_t planned_steps;  ///< reached unless samples stop or fail; an estimate under an adaptive method
  std::int64_t running = 0;    ///< samples
};

/// Called between launches. Returning false pauses the run. So that it is called often enough, work of more
/// than a second or so is cut into several launches, whatever the variant.
using Observer = std::function<bool(const Progress&)>;

struct RunReport {
  Variant variant = Variant::automatic;  ///< as picked: never `automatic` after a run
  Policy policy = Policy::automatic;
  bool complete = false;  ///< false if the observer paused the run
  std::int64_t sample_steps = 0;
  std::int64_t executed_steps = 0;  ///< by all lanes, idle ones included
  std::int64_t launches = 0;
  double seconds = 0;
  LaunchShape shape = {};  ///< of the first launch that advanced samples
  ModelCode model_code = ModelCode::built_in;
  std::string compiler_warning = {};  ///< why typed equations could not be compiled; given once in a process
  std::int64_t lu_fallbacks = 0;      ///< the sparse factorisations whose pivots on the diagonal were unsafe

  double slot_fill() const {
    return executed_steps > 0 ? static_cast<double>(sample_steps) / static_cast<double>(executed_steps) : 1;
  }
};

}  // namespace covey
