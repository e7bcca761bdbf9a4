#pragma once

// The seam between the loop variants, which compile once and know nothing of Kokkos, and the kernels of
// one model, stepper and precision.

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace covey {

enum class Policy : std::uint8_t { automatic, range, team };

/// How chunks reach a CPU's threads: in a fixed rotation, or each to the first that is free.
enum class LoopSchedule : std::uint8_t { automatic, static_, dynamic };

/// How a launch spreads its samples over threads. As a wish, 0 or `automatic` leaves a field to covey. In a
/// report it marks a field that had no meaning for the variant, policy and back end.
struct LaunchShape {
  int team_size = 0;
  int vector_length = 0;  ///< the lanes of each of a team's threads, which ThreadVectorRange spans
  int chunk_size = 0;     ///< the samples that a team, a warp or a CPU's thread takes at a time
  LoopSchedule schedule = LoopSchedule::automatic;

  bool operator==(const LaunchShape&) const = default;
};

/// The samples that a launch covers: positions `map[0..count)`, or `0..count` without a map.
struct Selection {
  const std::int32_t* map = nullptr;
  int count = 0;
};

struct Launch {
  Selection samples;
  int budget = 0;  ///< the most steps that a sample attempts; a later launch resumes it
  Policy policy = Policy::range;
  bool starts = false;       ///< the first launch of a run: it also resets counts and statuses
  bool holds_ended = false;  ///< computes ended samples too, and drops the result
  bool guarded = false;      ///< returns at once if every sample has ended
};

/// What the kernels have counted since the run began.
struct Tally {
  std::int64_t ended = 0;
  std::int64_t useful_steps = 0;
  std::int64_t executed_steps = 0;  ///< by all lanes, idle ones included
};

/// The same, with what is too rare for each thread to carry.
struct FullTally : Tally {
  std::int64_t lu_fallbacks = 0;
};

/// The step counts that samples ask for, after the cap. Under an adaptive method, an estimate from how far
/// the samples have come, once they have started.
struct Survey {
  std::int64_t samples = 0;
  std::int64_t total = 0;
  std::int64_t longest = 0;
};

/// The scratch memory that a variant needs beside the ensemble.
enum class Workspace : std::uint8_t { none, bins, index_maps, index_maps_and_swaps };

/// Where a model's arithmetic came from in a run. Each of the first two is a bit.
enum class ModelCode : std::uint8_t { built_in = 0, interpreted = 1, compiled = 2, both = 3 };

constexpr ModelCode operator|(ModelCode a, ModelCode b) {
  return static_cast<ModelCode>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

constexpr std::string_view name_of(ModelCode code) {
  constexpr std::string_view names[]{"built-in", "interpreted", "compiled", "both"};
  return names[static_cast<int>(code)];
}

/// The code of a model that was not compiled with the program.
class ModelLoader {
 public:
  ModelLoader() = default;
  ModelLoader(const ModelLoader&) = delete;
  ModelLoader& operator=(const ModelLoader&) = delete;
  virtual ~ModelLoader() = default;

  /// Comes before any timed run. The plain loop has code of its own.
  virtual void load(bool /*for_plain_loop*/) {}
  /// What has run since the last call.
  virtual ModelCode take_code_used() { return ModelCode::compiled; }
  /// Why the model could not be compiled, if that is news.
  virtual std::string take_warning() { return ""; }
};

class Kernels {
 public:
  /// One of the functions below that advance samples.
  using Advance = void (Kernels::*)(const Launch&);

  Kernels() = default;
  Kernels(const Kernels&) = delete;
  Kernels& operator=(const Kernels&) = delete;
  virtual ~Kernels() = default;

  virtual int size() const = 0;
  /// Whether samples advance in SIMD packs, rather than one a thread.
  virtual bool packed() const = 0;
  /// The samples that the hardware advances at one time.
  virtual int resident_lanes() const = 0;
  /// Whether they look at every step, for its error, a stop condition or a saved time.
  virtual bool watches_steps() const { return false; }
  /// Whether a refill costs so little beside a step that sorting the samples would gain nothing.
  virtual bool prefers_refills() const { return watches_steps(); }
  /// Whether each sample's steps, or a bound on them, are known before it starts.
  virtual bool knows_counts() const = 0;
  /// A rough multiple of the cost of a small model's RK4 step.
  virtual int step_cost() const { return 1; }
  /// Comes before `reserve`. The team size was given when the kernels were made. Throws InputError.
  virtual void wish_for(const LaunchShape& /*shape*/) {}
  virtual void reserve(Workspace workspace) = 0;
  /// Launches a GPU's kernel on no samples. That loads its code, reserves its threads' stacks and refuses a
  /// shape that cannot launch, none of which should wait for a timed run.
  virtual void rehearse(Advance /*kernel*/, Policy /*policy*/) {}

  /// Each lane keeps its sample for the whole launch.
  virtual void advance(const Launch& launch) = 0;
  /// A lane whose sample ends takes the next. Covers the whole batch.
  virtual void advance_persistent(const Launch& launch) = 0;
  /// Sorts each tile by the steps left, then advances it. Covers the whole batch.
  virtual void advance_binned(const Launch& launch) = 0;
  /// One sample a work item, with no packs: see plain.hpp. Covers the whole batch.
  virtual void advance_plain(const Launch& launch) { advance(launch); }

  /// Records `count` copies of an `advance` as a Kokkos graph.
  virtual void record(const Launch& launch, int count) = 0;
  virtual void replay() = 0;
  /// Puts the recorded graph in a loop that the device runs by itself.
  virtual void record_device_loop() { throw std::logic_error("covey: these kernels have no device loop"); }
  /// Runs that loop until every sample has ended, or for about so many seconds if they are above 0.
  virtual void replay_on_device(double /*seconds*/) { replay(); }

  /// The index map of the `running` samples of a selection that still run.
  virtual Selection compact(const Selection& from, int running, Policy policy) = 0;
  /// Moves the running samples, all of which lie before `extent`, to the front of every plane.
  virtual Selection move_together(int extent, int running, Policy policy) = 0;
  virtual void restore_order(Policy policy) = 0;

  /// Surveys the first `count` samples.
  virtual Survey survey(int count) = 0;

  /// A CPU's launches from here on pass over the samples that they have not reached after so many seconds.
  /// A later launch takes those up. 0 lifts the limit.
  virtual void begin_time_slice(double /*seconds*/) {}
  /// For kernels that cannot pause a sample: they ask this during a long launch, and drop that launch's work
  /// if it returns false. It may be empty.
  virtual void watch_launches(const std::function<bool()>& /*is_wanted*/) {}

  virtual void reset_counts() = 0;
  /// Comes before the first launch of a run from t0.
  virtual void start() {}
  /// Resets the counts for samples that another run has started. Returns the steps that they have taken.
  virtual std::int64_t take_over() = 0;
  /// Waits for the launches so far.
  virtual FullTally tally() = 0;
  virtual std::int64_t launches() const = 0;
  /// The shape of the first launch that advanced samples since the counts were reset.
  virtual LaunchShape shape() const { return {}; }

  /// Null for a model that was compiled with the program.
  std::shared_ptr<ModelLoader> loader;
};

}  // namespace covey
