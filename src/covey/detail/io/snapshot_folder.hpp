#pragma once

#include <filesystem>
#include <span>

#include "covey/detail/cluster/round.hpp"
#include "covey/detail/ensemble/host_samples.hpp"

namespace covey {

/// The snapshots that the ranks took of one round.
struct SavedRound {
  std::int64_t serial = 0;
  Round round;
  bool has_memory = true;  ///< formats 1 and 2 had no such planes
};

/// The bulk of a checkpoint: a file for each rank's share of a saved round, which never changes once it is
/// written. docs/reference/formats.md describes it.
class SnapshotFolder {
 public:
  /// `id` ties the files to their checkpoint. `widths` are the bytes of a sample in each plane. The last
  /// `memory_planes` are read as zeros from a round that lacks them.
  SnapshotFolder(std::filesystem::path path, std::uint64_t id, std::vector<std::int64_t> widths,
                 std::size_t memory_planes = 0)
      : path_(std::move(path)), id_(id), widths_(std::move(widths)), memory_planes_(memory_planes) {}

  static std::string file_name(std::int64_t serial, int rank);
  /// Negative if this is no snapshot's name.
  static std::int64_t serial_in(const std::string& file_name);

  /// Throws std::runtime_error, as on a full disk. An empty share has no file. `staging` is an AtomicFile's.
  void write(const SavedRound& saved, int rank, const Snapshot& snapshot,
             const std::filesystem::path& staging = {}) const;

  /// What is wrong with the file that a rank wrote; empty if it is whole.
  std::string fault_of(const SavedRound& saved, int rank) const;

  /// The snapshot of any samples of the round, whichever ranks saved them.
  Snapshot read(const SavedRound& saved, const Batch& batch) const;

 private:
  std::uint64_t seed_for(const SavedRound& saved, int rank) const;
  std::span<const std::int64_t> stored_widths(const SavedRound& saved) const {
    return std::span(widths_).first(widths_.size() - (saved.has_memory ? 0 : memory_planes_));
  }

  std::filesystem::path path_;
  std::uint64_t id_;
  std::vector<std::int64_t> widths_;
  std::size_t memory_planes_;
};

}  // namespace covey
