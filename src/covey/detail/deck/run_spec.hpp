#pragma once

#include <filesystem>
#include <set>

#include "covey/detail/deck/cpp_model.hpp"
#include "covey/detail/deck/sample_file.hpp"
#include "covey/detail/loops/options.hpp"
#include "covey/detail/sampling/design.hpp"

namespace covey {

enum class Precision : std::uint8_t { float64, float32 };
inline constexpr std::array<std::string_view, 2> precision_names{"float64", "float32"};
constexpr std::string_view name_of(Precision precision) {
  return precision_names[static_cast<std::size_t>(precision)];
}
constexpr int bytes_of(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// The directions of a crossing, in the order of Trigger.
inline constexpr std::array<std::string_view, 3> direction_names{"either", "rising", "falling"};

enum class GradientMode : std::uint8_t { automatic, forward, reverse };
inline constexpr std::array<std::string_view, 3> gradient_mode_names{"auto", "forward", "reverse"};

struct AccuracyOptions {
  bool check = true;
  double tolerance = 0;  ///< 0 for one that follows from the method's
  bool chaotic = false;
};

/// A result's part in a deck's loss: the weight times it, or times the square of its distance from the datum.
struct ObjectiveTerm {
  double weight = 0;
  bool has_datum = false;
  double datum = 0;  ///< NaN if it is missing
  double sigma = 0;  ///< from which the weight of a datum follows
};

/// What the user asked for, checked and with every default filled in. A Deck makes it, for the command, C and
/// Python alike. keys.cpp says which key sets which member.
struct RunSpec {
  std::string name;  ///< for messages
  Ranks ranks;       ///< that share the run
  std::set<std::string, std::less<>> given_keys;
  Names warnings;
  Names unused_titles;  ///< of the columns of schedules that give nothing
  Paths input_files;    ///< every file that the run reads, which no output may replace; whole on the root

  std::string model;                           ///< "typed", or the name of one in C++
  std::shared_ptr<const Equations> equations;  ///< only if it is typed
  std::shared_ptr<const CppModel> cpp_model;   ///< only if it is not
  Layout layout;
  std::map<std::string, ObjectiveTerm> objective;  ///< by the result's name

  Batch samples;           ///< all of them
  std::int64_t draws = 1;  ///< of each subject at each point of the grid, unless the samples are counted
  bool has_common_draws = false;  ///< the points of the grid share their random numbers
  Sampling sampling;
  std::filesystem::path file;
  std::shared_ptr<SampleFile> sample_file;
  /// One that a file or a caller's array gives is a Column without numbers; see `values_for`.
  Values values;

  Solver method;
  Precision precision = Precision::float64;
  GradientMode gradient_mode = GradientMode::automatic;

  LoopOptions loop;
  std::int64_t batch_size = default_batch_size;
  bool balances_ranks = true;  ///< idle ranks borrow samples from busy ones

  std::vector<double> quantiles{0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99};
  int bins = 32;
  std::int64_t subsample = 0;
  bool may_keep_values = true;  ///< false after a checkpoint that holds sums
  double tolerance_factor = 1;
  AccuracyOptions accuracy;

  bool gives(std::string_view key) const { return given_keys.contains(key); }
  /// A message about the whole run, after its name if it has one.
  std::string message(const std::string& text) const { return name.empty() ? text : name + ": " + text; }
  bool is_float32() const { return precision == Precision::float32; }
  /// The equations, or the recording of a model in C++.
  const Equations& arithmetic() const { return equations ? *equations : cpp_model->recording; }
  /// Whether its model is interpreted or compiled when it is first needed, rather than with covey.
  bool needs_compiler() const;
  /// The multiplies, adds and FMAs in one derivative, and the plain additions among them.
  int derivative_instructions() const;
  int derivative_additions() const;
  /// The error, as a share of a value's size, beyond which a sample is in doubt.
  double accuracy_tolerance() const;
  /// Whether its model has a reference, with a bound on the error of its method.
  bool can_verify() const;
  /// The memory that one sample takes in the planes of an ensemble.
  std::int64_t sample_bytes() const;
  bool is_in_file(const std::string& value) const;
  SummaryOptions summary_options() const { return {bins, subsample, samples.size, may_keep_values}; }
  /// Whether its summary is the values themselves; see KeptValues.
  bool keeps_values() const;

  /// Has each sample solved once, with the tolerances of its first solution.
  void drop_refinement();

  /// The next round of the samples with indices `from..end`.
  Round round(std::int64_t from, std::int64_t end) const;
  /// With the file's numbers for this rank's share of the round. Collective.
  Values values_for(const Round& round) const;
};

/// The keys that are given under [loop] and that the variant does not use.
Names unused_loop_keys(const RunSpec& spec);
/// The same for the keys of a launch's shape, of which only the run can tell.
Names unused_shape_keys(const RunSpec& spec, const LaunchShape& used);

}  // namespace covey
