#include "covey/detail/session/session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/build.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/run/compile.hpp"
#include "covey/detail/session/batch_objective.hpp"
#include "covey/detail/session/capacity.hpp"
#include "covey/detail/session/checkpoint.hpp"
#include "covey/detail/session/results_file.hpp"

namespace covey {
namespace {

/// Small batches, so that a save after a stop signal takes a fraction of a second.
void shorten_batches_for_checkpoints(RunSpec& spec, int threads) {
  constexpr std::int64_t samples_per_thread = 1 << 18;
  const auto most_threads = static_cast<std::int64_t>(spec.ranks.max(threads));
  if (!is_built_for_cpu() || spec.gives("loop.batch_size")) return;
  // Large samples make a smaller batch, but not one that would leave lanes idle.
  constexpr std::int64_t bytes_per_thread = 32 << 20;
  constexpr std::int64_t lanes_per_thread = 32;
  const std::int64_t fitting = std::max(bytes_per_thread / spec.sample_bytes(), lanes_per_thread);
  spec.batch_size = std::min(spec.batch_size, std::min(samples_per_thread, fitting) * most_threads);
}

}  // namespace

void check_output_name(const Ranks& ranks, const SessionOptions& options) {
  if (options.output.empty()) return;
  ranks.on_root([&] {
    const std::string objection = ResultsFile::objection_to(options.output, ranks.size());
    if (objection.empty()) return;
    throw InputError(
        fmt::format("{}output {}: {}", options.option_prefix, printable(options.output.string()), objection));
  });
}

Targets targets_of(const RunSpec& spec, const std::filesystem::path& checkpoint) {
  Paths used = spec.input_files;
  if (!checkpoint.empty() && spec.ranks.is_root())
    std::ranges::copy(Checkpoint::paths_in(checkpoint), std::back_inserter(used));
  return {spec.ranks, std::move(used)};
}

Session::Session(RunSpec& spec, SessionOptions options) : spec_(spec), options_(std::move(options)) {
  const bool saves = !options_.checkpoint.empty();
  if (options_.repeats < 1 || (saves && options_.repeats > 1))
    throw InputError("repeats are 1 or more, and just 1 with a checkpoint, which does each step only once");
  check_output_name(spec.ranks, options_);
  targets_of(spec, options_.checkpoint).check(options_.option_prefix + "output", options_.output);
  if (saves) Checkpoint::fit_spec(options_.checkpoint, spec);
  if (saves) shorten_batches_for_checkpoints(spec, options_.threads);
  // A refusal should not wait for a compiler.
  fit_batch_to_memory(spec, options_.ranks_on_host, options_.ranks_on_gpu);
  for (const codegen::Request& request : requests_of_objective(spec))
    compile_before_run(spec, request, options_.while_compiling);
  runner_ = make_batch_runner(spec, options_.while_compiling);
  spec.ranks.on_all([&] { runner_->try_plan(spec.loop); });
  // A GPU has now reserved its threads' stacks.
  if (!is_built_for_cpu()) fit_batch_to_memory(spec, options_.ranks_on_host, options_.ranks_on_gpu);
  open_files();
  if (checkpoint_) earlier_summary_ = earlier_summary(spec, *runner_, *checkpoint_);
}

Session::~Session() = default;

void Session::open_files() {
  std::vector<DiskClaim> claims;
  if (!options_.output.empty()) {
    claims.push_back({options_.option_prefix + "output", options_.output,
                      ResultsFile::expected_bytes(options_.output, spec_)});
    check_disk_space(spec_.ranks, claims);
    results_file_ = std::make_unique<ResultsFile>(options_.output, spec_);
    options_.sinks.push_back(results_file_.get());
  }
  if (options_.checkpoint.empty()) return;
  checkpoint_ = std::make_unique<Checkpoint>(options_.checkpoint, spec_, !options_.sinks.empty());
  if (const std::string warning = checkpoint_->warning(); !warning.empty()) spec_.warnings.push_back(warning);
  had_only_to_write_ = checkpoint_->manifest().next_sample == spec_.samples.end();
  claims.push_back(
      {options_.option_prefix + "checkpoint", options_.checkpoint, checkpoint_->bytes_to_come(spec_)});
  check_disk_space(spec_.ranks, claims);
}

std::optional<Outcome> Session::run() {
  std::optional<Outcome> outcome = integrate();
  if (!outcome || !outcome->valid()) return outcome;
  if (!finish_sinks()) return std::nullopt;
  commit();
  return outcome;
}

std::optional<Outcome> Session::integrate() {
  RoundOptions rounds{spec_.loop,          options_.repeats,  options_.progress,
                      options_.wants_stop, checkpoint_.get(), options_.checkpoint_every};
  rounds.earlier_summary = std::move(earlier_summary_);
  if (!checkpoint_) rounds.sinks = options_.sinks;
  for (Sink* sink : rounds.sinks) sink->begin();
  std::optional<Outcome> outcome;
  {
    // With a checkpoint the rounds ask `wants_stop` themselves, at points where they can save.
    std::optional<InterruptionScope> until_saved;
    if (checkpoint_) until_saved.emplace(nullptr);
    outcome = run_rounds(spec_, *runner_, rounds);
  }
  if (!outcome) return outcome;
  outcome->findings = review(*outcome);
  return outcome->findings ? outcome : std::nullopt;
}

std::optional<Findings> Session::review(const Outcome& outcome) const {
  Notables notables = outcome.notables;
  // An old checkpoint has these counts, but no notables.
  for (std::size_t k = 0; k < status_count; ++k)
    notables.by_status[k].count = outcome.summary.status_counts[k];
  Observer observer;
  if (options_.wants_stop) observer = [&](const Progress& /*progress*/) { return !options_.wants_stop(); };
  std::string findings;
  spec_.ranks.on_root([&] {
    const auto read = [&](const std::string& name, std::int64_t row) {
      return spec_.sample_file->number(name, row);
    };
    const InterruptionScope until_stopped([&] {
      if (observer && !observer({0, 0})) throw RepeatInterrupted();
    });
    try {
      const Summary& summary = outcome.summary;
      findings = (spec_.layout.has_loss
                      ? review_objective(spec_, notables, summary, read, observer)
                      : Review(spec_, read, options_.command).run(notables, summary.sample_steps, observer))
                     .packed();
    } catch (const RepeatInterrupted&) {
      findings.clear();
    }
  });
  findings = spec_.ranks.broadcast(findings);
  return findings.empty() ? std::nullopt : std::optional(Findings::unpack(findings));
}

bool Session::finish_sinks() {
  const std::vector<Sink*>& sinks = options_.sinks;
  if (checkpoint_ && !sinks.empty()) {
    const auto is_wanted = [&] { return !spec_.ranks.any(options_.wants_stop && options_.wants_stop()); };
    if (!is_wanted()) return false;
    for (Sink* sink : sinks) sink->begin();
    const auto hand_over = [&](const Round& round) {
      return std::ranges::all_of(sinks, [&](Sink* sink) { return sink->take(round, *runner_, is_wanted); });
    };
    if (!replay_rounds(spec_, *runner_, *checkpoint_, hand_over)) return false;
  }
  for (Sink* sink : sinks) sink->finish();
  return true;
}

void Session::commit() {
  for (Sink* sink : options_.sinks) sink->commit();
}

}  // namespace covey
