#pragma once

#include "covey/detail/capi/failure.hpp"
#include "covey/detail/capi/kokkos_turn.hpp"
#include "covey/detail/direct/cell_runner.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/session/statistics_report.hpp"

namespace covey::capi {
struct DeckRun;
}

struct covey_plan {  // NOLINT(readability-identifier-naming)
  explicit covey_plan(covey::Deck written) : deck(std::move(written)) {}

  /// What the lists of names give.
  struct Lists {
    std::array<covey::Names, COVEY_STOPS + 1> names;
    std::map<std::string, covey::Names, std::less<>> arrays;  ///< among the values
    covey::Schema schema;
    std::vector<covey_column> columns;
  };

  covey::Deck deck;
  covey::Bindings bindings;
  bool is_running = false;
  covey::RunReport last_run;
  covey::Names warnings;          ///< of the last run
  covey::Names pending_warnings;  ///< of the specification, for the runner's first run
  covey_accuracy accuracy{};
  std::int64_t unchecked = 0;

  /// It is kept from covey_describe for the run that follows, since it may have read a large file.
  std::optional<covey::RunSpec> described;

  std::shared_ptr<const covey::capi::DeckRun> last_deck_run;

  // Serves the next run too, if nothing has changed.
  covey::ArrayRunner* runner = nullptr;
  covey::Bindings runner_bindings;
  std::int64_t runner_samples = 0;
  bool runner_reverses = false;
  bool has_new_bindings = true;  ///< since they were last compared with the runner's
  bool was_unbound = false;      ///< since the last run, so that new bindings are a new problem to check

  // These serve covey_advance.
  covey::CellRunner* cell_runner = nullptr;
  covey::Ranks ranks;
  bool has_float32_cells = false;
  bool has_new_step_sizes = false;  ///< from the caller, since the last advance
  std::vector<double> constants;    ///< the parameters, for a call without an array of them
  std::vector<float> float32_constants;

  const Lists& lists() const;
  void set(const std::string& key, const std::string& value);
  /// To be called after any change of the deck.
  void forget_runs();
  void drop_runner() { covey::capi::KokkosTurn::drop(std::exchange(runner, nullptr)); }
  void drop_cell_runner() { covey::capi::KokkosTurn::drop(std::exchange(cell_runner, nullptr)); }

 private:
  // A name that was handed out stays valid, unless a key changes its list.
  mutable std::mutex lists_mutex_;
  mutable Lists lists_;
  mutable bool has_stale_lists_ = true;
};

namespace covey::capi {

inline covey_plan& idle(covey_plan* plan) {
  return !required(plan, "the plan")->is_running ? *plan : throw InputError("the plan is running");
}

/// `guarded`, with the plan closed to every other call meanwhile.
template <class Work>
int while_running(covey_plan* plan, Work work) {
  if (const int code = guarded([&] { idle(plan).is_running = true; }); code != COVEY_OK) return code;
  const int code = guarded(work);
  plan->is_running = false;
  return code;
}

/// The report with its statistics.
std::string whole_text(const StatisticsReport& statistics, const Json& report);

/// Keeps the text for this thread, and points `*json` at it unless that is null.
void hand_out(std::string text, const char** json);

}  // namespace covey::capi
