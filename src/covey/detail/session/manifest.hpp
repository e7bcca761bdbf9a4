#pragma once

#include <map>

#include "covey/detail/io/snapshot_folder.hpp"
#include "covey/detail/run/batch_runner.hpp"

namespace covey {

/// docs/reference/formats.md describes it. A later version must go on reading each: tests/fixtures has
/// samples.
inline constexpr int checkpoint_format = 8;

inline constexpr const char* saved_sensitivities_key = "output.saved_sensitivities";

/// The file that holds a whole Summary, of which the manifest then has only the totals.
struct SavedSummary {
  std::int64_t serial;
  std::uint64_t hash;

  static constexpr std::string_view prefix = "summary-";
  std::string file_name() const { return std::string(prefix) + std::to_string(serial); }
};

/// The one file of a checkpoint that is ever replaced. It names the snapshots that count.
struct Manifest {
  std::uint64_t id = 0;
  /// The settings on which results depend, by their keys in the deck.
  std::map<std::string, std::string> settings;
  std::string build;
  bool keeps_results = false;
  std::int64_t next_serial = 0;

  /// The samples before this index are finished, and are in `summary` and `verdict`.
  std::int64_t next_sample = 0;
  Summary summary = {};
  std::optional<Verdict> verdict;
  Variant variant = Variant::automatic;
  Policy policy = Policy::automatic;

  std::vector<SavedRound> finished;  ///< in order; only if it `keeps_results`
  std::vector<SavedRound> paused;    ///< newest first; each starts at or before `next_sample`

  std::optional<SavedSummary> saved_summary = std::nullopt;
  Notables notables = {};  ///< formats 1 and 2 have none
  int noise_rounds = Solver().noise_rounds;

  std::string text() const;
  /// Throws InputError, whose message says what is wrong but not where.
  static Manifest parse(const std::string& text);
};

std::map<std::string, std::string> settings_of(const RunSpec& spec);

}  // namespace covey
