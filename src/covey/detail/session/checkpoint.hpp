#pragma once

#include "covey/detail/session/claim.hpp"
#include "covey/detail/session/manifest.hpp"
#include "covey/detail/session/outcome.hpp"

namespace covey {

/// A folder of snapshots that never change, and a manifest that is renamed into place once they are whole.
/// So a kill at any moment leaves the last save. Every call that touches the folder is collective.
class Checkpoint {
 public:
  static constexpr const char* manifest_name = "manifest.json";

  /// Opens the checkpoint, or makes an empty one. Throws InputError, and changes nothing, if it is damaged,
  /// in use, of another deck, or lacks the results that are wanted.
  Checkpoint(std::filesystem::path path, const RunSpec& spec, bool wants_results);

  /// Has the run keep its statistics and draw its noise as the checkpoint at this path does. It also leaves
  /// out what an older checkpoint cannot give, and warns of that.
  static void fit_spec(const std::filesystem::path& path, RunSpec& spec);

  /// The folder, and the files that a checkpoint has in it.
  static Paths paths_in(const std::filesystem::path& path);

  const Manifest& manifest() const { return manifest_; }
  /// That it was started by another build; empty if it was not.
  std::string warning() const;
  const std::string& name() const { return name_; }

  /// The saved round in which the next sample is under way; null if it has not started.
  const SavedRound* paused_round() const {
    return manifest_.paused.empty() ? nullptr : &manifest_.paused.front();
  }
  Snapshot load(const SavedRound& saved, const Batch& share) const { return snapshots_.read(saved, share); }

  /// These take the next round from the runner. It counts once `save` has returned.
  void add_finished(const Round& round, BatchRunner& runner);
  void add_paused(const Round& round, BatchRunner& runner);

  /// `finished` is over all ranks, and covers the finished rounds.
  void save(const Outcome& finished);

  /// What is still to be written, at most.
  double bytes_to_come(const RunSpec& spec) const;

 private:
  [[noreturn]] void refuse(const std::string& cause) const;
  Manifest open(const RunSpec& spec, bool wants_results);
  std::string read_or_create(const RunSpec& spec, bool wants_results);
  void check_snapshots() const;
  void read_summary();
  void check_shared() const;
  /// Throws std::runtime_error, with the cause, if the change fails or the claim has been lost.
  void as_owner(const std::function<void()>& change) const;
  SavedRound write_snapshot(const Round& round, BatchRunner& runner);
  void drop_paused_before(std::int64_t end);
  void write_file(const std::string& name, std::string_view bytes) const;
  void remove_unnamed_files() const;

  Ranks ranks_;
  std::filesystem::path path_;
  std::string name_;
  std::unique_ptr<Claim> claim_;   ///< on the root
  std::filesystem::path staging_;  ///< the claim's own folder, through which every change goes
  Manifest manifest_;
  SnapshotFolder snapshots_;
  bool has_new_summary_ = false;
};

}  // namespace covey
