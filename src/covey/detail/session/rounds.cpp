#include "covey/detail/session/rounds.hpp"

#include <algorithm>

#include "covey/detail/base/interruption.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/cluster/lending.hpp"
#include "covey/detail/session/batch_objective.hpp"
#include "covey/detail/session/checkpoint.hpp"
#include "covey/detail/session/share_workload.hpp"

namespace covey {
namespace {

class RoundLoop {
 public:
  RoundLoop(const RunSpec& spec, BatchRunner& runner, const RoundOptions& options)
      : spec_(spec), runner_(runner), options_(options) {
    own_.repeat_seconds.resize(options.repeats);
    own_.has_checkpoint = checkpoint_ != nullptr;
    if (checkpoint_ != nullptr) take_over(checkpoint_->manifest());
    // An objective is worked out from the owner's own inputs, after its whole share has ended.
    if (spec.balances_ranks && spec.ranks.size() > 1 && !spec.layout.has_loss) {
      spare_runner_ = runner.make_spare();
      loop_.seconds_between_looks = std::min(loop_.seconds_between_looks, seconds_between_messages);
      loop_.has_brief_looks = true;
    }
  }

  std::optional<Outcome> finish() {
    while (!is_finished()) {
      if (!finish_round()) return std::nullopt;
      if (!may_halt()) continue;
      const bool stops = spec_.ranks.any(wants_stop());
      if (is_finished() || stops || spec_.ranks.any(save_is_due())) save();
      if (stops && !is_finished()) return std::nullopt;
    }
    return own_.over(spec_.ranks);
  }

 private:
  void take_over(const Manifest& saved) {
    next_ = saved.next_sample;
    own_.run.variant = saved.variant;
    own_.run.policy = saved.policy;
    if (spec_.ranks.is_root()) own_.verdict = saved.verdict;
    if (spec_.ranks.is_root()) own_.notables = saved.notables;
    own_.summary = options_.earlier_summary;
  }

  // An ensemble of no samples still takes one round, which names its variant and its states.
  bool is_finished() const { return next_ == spec_.samples.end() && own_.run.variant != Variant::automatic; }

  bool may_halt() const { return checkpoint_ != nullptr || options_.wants_stop; }
  bool wants_stop() const { return options_.wants_stop && options_.wants_stop(); }
  bool save_is_due() const { return checkpoint_ != nullptr && since_save_.seconds() >= options_.save_every; }
  bool wants_halt() const { return wants_stop() || save_is_due(); }

  void save() {
    // The kept values are in the saved rounds already, and need not be gathered.
    KeptValues kept = std::exchange(own_.summary.kept, {});
    if (checkpoint_ != nullptr) checkpoint_->save(own_.over(spec_.ranks));
    own_.summary.kept = std::move(kept);
    since_save_ = {};
  }

  /// False if it has stopped.
  bool finish_round() {
    Stopwatch setting_up;
    const SavedRound* paused = checkpoint_ != nullptr ? checkpoint_->paused_round() : nullptr;
    const Round round =
        spec_.round(next_, paused != nullptr ? paused->round.samples.end() : spec_.samples.end());
    const Batch share = round.share(spec_.ranks.rank());
    const Values values = spec_.values_for(round);
    BatchRunner::Runs plan;
    std::optional<BatchObjective> objective;
    RunReport report;
    for (int repeat = 0; repeat < options_.repeats; ++repeat) {
      runner_.fill(share, values);
      if (paused != nullptr) runner_.restore(checkpoint_->load(*paused, share));
      if (!plan.run) plan = runner_.plan(loop_);
      if (spec_.layout.has_loss && !objective)
        plan = objective.emplace(spec_, share, values, runner_, plan).runs;
      own_.setup_seconds += setting_up.seconds();
      const std::optional<RunReport> done =
          advance(round, repeat, plan, paused != nullptr ? plan.take_over : plan.run);
      if (!done) return false;
      const RunReport before = std::exchange(report, *done);
      report.model_code = report.model_code | before.model_code;
      report.compiler_warning += before.compiler_warning;
      own_.repeat_seconds[repeat] += report.seconds;
      setting_up = {};
    }
    own_.add_batch(report, share.size, runner_);
    own_.notables += objective ? objective->objective->notables : runner_.notables();
    if (checkpoint_ != nullptr) checkpoint_->add_finished(round, runner_);
    for (Sink* sink : options_.sinks) sink->take(round, runner_, {});
    // The first batch's pick holds for the rest, so that the report names what ran.
    loop_.variant = report.variant;
    loop_.policy = report.policy;
    next_ = round.samples.end();
    return true;
  }

  /// Takes the batch to its end, with a pause for each save. Empty if it has stopped.
  std::optional<RunReport> advance(const Round& round, int repeat, const BatchRunner::Runs& plan,
                                   const BatchRunner::Run& start) {
    if (!may_halt() && !spare_runner_ && !options_.progress) return start({});
    ShareWorkload::Options sharing{loop_, spare_runner_.get(), spec_.sample_bytes()};
    if (options_.progress)
      sharing.progress = [&](double of_share) { options_.progress(share_done(round, of_share, repeat)); };
    ShareWorkload workload(runner_, round.share(spec_.ranks.rank()).size, plan, start, std::move(sharing));
    // Only the root may have a progress bar, so that alone must not make the call collective.
    const Ranks ranks = may_halt() || spare_runner_ ? spec_.ranks : Ranks();
    while (!workload.advance_with(ranks, [&] { return wants_halt(); })) {
      if (checkpoint_ != nullptr) checkpoint_->add_paused(round, runner_);
      save();
      if (spec_.ranks.any(wants_stop())) return std::nullopt;
    }
    if (repeat + 1 == options_.repeats) own_.ranks.front().borrowed_samples += workload.borrowed_samples();
    return workload.report();
  }

  double share_done(const Round& round, double of_share, int repeat) const {
    const auto share = [](std::int64_t part, std::int64_t whole) {
      return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
    };
    const double of_round = (repeat + of_share) / options_.repeats;
    return share(round.samples.first - spec_.samples.first, spec_.samples.size) +
           of_round * share(round.samples.size, spec_.samples.size);
  }

  const RunSpec& spec_;
  BatchRunner& runner_;
  const RoundOptions& options_;
  Checkpoint* checkpoint_ = options_.checkpoint;
  LoopOptions loop_ = options_.loop;
  std::unique_ptr<BatchRunner> spare_runner_;  ///< null unless samples move between ranks
  std::int64_t next_ = spec_.samples.first;
  Outcome own_;
  Stopwatch since_save_;
};

}  // namespace

std::optional<Outcome> run_rounds(const RunSpec& spec, BatchRunner& runner, const RoundOptions& options) {
  return RoundLoop(spec, runner, options).finish();
}

Outcome integrate(const RunSpec& spec, BatchRunner& runner, const LoopOptions& loop, int repeats,
                  std::function<void(double)> progress) {
  return run_rounds(spec, runner, {loop, repeats, std::move(progress)}).value_or(Outcome{});
}

Summary earlier_summary(const RunSpec& spec, BatchRunner& runner, const Checkpoint& checkpoint) {
  const Manifest& saved = checkpoint.manifest();
  if (saved.saved_summary || !saved.keeps_results) return spec.ranks.is_root() ? saved.summary : Summary{};
  // Kept values are stored only as results. Format 1 has only coarse statistics, and its results give the
  // rest.
  Summary summary;
  // A round of no samples is not replayed, and would leave the columns unknown.
  if (spec.keeps_values()) summary.kept.columns = spec.layout.summarised_columns();
  replay_rounds(spec, runner, checkpoint, [&](const Round& /*round*/) {
    summary += runner.summarize();
    allow_interruption();
    return true;
  });
  return summary;
}

bool replay_rounds(const RunSpec& spec, BatchRunner& runner, const Checkpoint& checkpoint,
                   const std::function<bool(const Round&)>& use) {
  for (const SavedRound& saved : checkpoint.manifest().finished) {
    for (std::int64_t next = saved.round.samples.first; next < saved.round.samples.end();) {
      const Round round = spec.round(next, saved.round.samples.end());
      const Batch share = round.share(spec.ranks.rank());
      runner.fill(share, spec.values_for(round));
      runner.restore(checkpoint.load(saved, share));
      if (!use(round)) return false;
      next = round.samples.end();
    }
  }
  return true;
}

}  // namespace covey
