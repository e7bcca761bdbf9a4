#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "covey/ensemble/values.hpp"
#include "covey/equations/equations.hpp"
#include "covey/loops/options.hpp"
#include "covey/steppers/solver.hpp"
#include "deck/sample_file.hpp"

namespace covey::app {

enum class Precision : std::uint8_t { float64, float32 };
inline constexpr std::array<std::string_view, 2> precision_names{"float64", "float32"};
constexpr std::string_view name_of(Precision precision) {
  return precision_names[static_cast<std::size_t>(precision)];
}
constexpr int bytes_of(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// Of a crossing, in the order of Trigger.
inline constexpr std::array<std::string_view, 3> direction_names{"either", "rising", "falling"};

/// A deck that has been checked, with every default filled in. docs/deck.md describes the keys.
struct Deck {
  std::string name;                            ///< for messages
  std::string model;                           ///< a built-in one, or "typed"
  std::shared_ptr<const Equations> equations;  ///< only if it is typed
  Layout layout;

  Batch samples;  ///< all of them
  std::uint64_t seed = 0;
  std::filesystem::path file;
  std::shared_ptr<SampleFile> sample_file;
  Values values;  ///< one that the file gives is a Column without numbers; see `values_for`

  Solver method;
  Precision precision = Precision::float64;

  LoopOptions loop;
  Names loop_keys_given;
  std::int64_t batch_size = default_batch_size;

  std::vector<double> quantiles{0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99};
  int bins = 32;
  double tolerance_factor = 1;

  /// Whether its kernels are compiled when they are first needed, rather than with covey.
  bool needs_compiler() const { return equations || method.linear || !layout.sensitivities.empty(); }
  bool gives_batch_size() const { return contains(loop_keys_given, "batch_size"); }
  /// In the planes of an ensemble.
  std::int64_t sample_bytes() const;
  bool is_in_file(const std::string& value) const;

  /// The next round of the samples with indices `from..end`.
  Round round(std::int64_t from, std::int64_t end) const;
  /// With the file's numbers for this rank's share of the round. Collective.
  Values values_for(const Round& round) const;
};

/// A setting from the command line.
struct Override {
  std::string key;
  std::string value;
  std::string origin;  ///< as the user typed it
};

/// Collective. These throw InputError, with the file and line, the key, the value and the cause.
Deck read_deck(const std::filesystem::path& path, const std::vector<Override>& overrides = {});
Deck read_builtin_deck(std::string_view name, const std::vector<Override>& overrides = {});

/// The keys that the deck gives under [loop] and that its variant does not use.
Names unused_loop_keys(const Deck& deck);
/// The same for the keys of a launch's shape, of which only the run can tell.
Names unused_shape_keys(const Deck& deck, const LaunchShape& used);

}  // namespace covey::app
