#pragma once

#include "covey/detail/deck/deck.hpp"
#include "covey/detail/io/output_file.hpp"
#include "covey/detail/session/rounds.hpp"

namespace covey {

struct SessionOptions {
  std::filesystem::path output = {};      ///< of every sample's results, .csv or .h5
  std::filesystem::path checkpoint = {};  ///< a folder to save in, and to resume from if it exists
  double checkpoint_every = 300;          ///< in seconds
  int repeats = 1;
  std::vector<Sink*> sinks = {};  ///< beside the output

  int ranks_on_host = 1;  ///< that share its memory
  int threads = 1;
  std::string option_prefix = {};  ///< "--" where messages should name the command's options

  codegen::Waiting while_compiling = {};
  std::function<void(double share_done)> progress = {};
  std::function<bool()> wants_stop = {};
  std::string command = {};  ///< that runs the same deck from a shell, for messages
  int ranks_on_gpu = 1;      ///< that share its memory
};

/// One run of a specification, from its first draw to its last file. The command, C and Python all run decks
/// through this. Kokkos must be running while it lives, and every call is collective.
class Session {
 public:
  /// Compiles the model, fits the default batch to the memory, and opens the checkpoint. Whatever can be
  /// refused is refused here, with InputError. It adds to the specification's warnings, which must outlive
  /// it.
  Session(RunSpec& spec, SessionOptions options = {});
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// The three steps below. Empty if `wants_stop` has ended the run early. If verification has failed, no
  /// file is replaced.
  std::optional<Outcome> run();

  std::optional<Outcome> integrate();
  /// Completes the sinks, after a valid outcome. With a checkpoint they get their rounds only now, so that a
  /// job that is often stopped does not write them often. False if it is stopped.
  bool finish_sinks();
  void commit();

  /// Whether the checkpoint had every sample when it was opened.
  bool had_only_to_write() const { return had_only_to_write_; }

 private:
  void open_files();
  /// Empty if it is stopped.
  std::optional<Findings> review(const Outcome& outcome) const;

  RunSpec& spec_;
  SessionOptions options_;
  std::unique_ptr<BatchRunner> runner_;
  std::unique_ptr<Checkpoint> checkpoint_;
  std::unique_ptr<Sink> results_file_;
  Summary earlier_summary_;
  bool had_only_to_write_ = false;
};

/// Keeps outputs from the files that a run reads, and from those of its checkpoint, which may be empty.
Targets targets_of(const RunSpec& spec, const std::filesystem::path& checkpoint);

/// Throws InputError unless results can be written under this name. A caller may so refuse it before any
/// other work.
void check_output_name(const Ranks& ranks, const SessionOptions& options);

}  // namespace covey
