#pragma once

#include <map>

#include "covey/io/snapshot_folder.hpp"
#include "engine/study.hpp"

namespace covey::app {

/// docs/formats.md describes it. A later version must go on reading this one: tests/fixtures has a sample.
inline constexpr int checkpoint_format = 1;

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
  Summary summary;
  std::optional<Verdict> verdict;
  Variant variant = Variant::automatic;
  Policy policy = Policy::automatic;

  std::vector<SavedRound> finished;  ///< in order; only if it `keeps_results`
  std::vector<SavedRound> paused;    ///< newest first; each starts at or before `next_sample`

  std::string text() const;
  /// Throws InputError, whose message says what is wrong but not where.
  static Manifest parse(const std::string& text);
};

std::map<std::string, std::string> settings_of(const Deck& deck);

}  // namespace covey::app
