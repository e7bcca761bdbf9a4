#include "covey/detail/session/batch_objective.hpp"

#include "covey/detail/run/compile.hpp"

namespace covey {
namespace {

/// A deck's objective as a caller would have bound it. Its results have no memory yet.
Bindings bindings_of(const RunSpec& spec) {
  Bindings bindings;
  for (const auto& [column, term] : spec.objective) {
    bindings.inputs[weight_of(column)] = term.weight;
    if (term.has_datum) bindings.inputs[data_of(column)] = term.datum;
  }
  for (const std::string& name : spec.layout.objective_names()) bindings.outputs[name] = {};
  return bindings;
}

}  // namespace

BatchObjective::BatchObjective(const RunSpec& spec, const Batch& batch, const Values& values,
                               BatchRunner& runner, const BatchRunner::Runs& plain) {
  RunSpec own = spec;
  own.samples = batch;
  own.values = values;
  Bindings bindings = bindings_of(spec);
  for (std::size_t k = 0; const std::string& name : spec.layout.objective_names())
    bindings.outputs[name] = runner.objective_column(k++);
  objective = make_objective_runner(std::move(own), Objective(bindings, spec), bindings);
  const auto followed = [own_runner = objective](const BatchRunner::Run& run, bool starts) {
    return [=](const Observer& observer) {
      if (starts) own_runner->rewind();
      RunReport report = run(observer);
      if (!report.complete) return report;
      const Progress done{report.sample_steps, report.sample_steps};
      const Observer is_wanted = [&](const Progress& /*progress*/) { return observer(done); };
      const RunReport further = own_runner->evaluate(observer ? is_wanted : Observer());
      report.complete = further.complete;
      report.seconds += further.seconds;
      report.compiler_warning += further.compiler_warning;
      return report;
    };
  };
  runs = {followed(plain.run, true), followed(plain.take_over, true), followed(plain.resume, false)};
}

std::vector<codegen::Request> requests_of_objective(const RunSpec& spec) {
  if (!spec.layout.has_loss) return {};
  const Objective objective(bindings_of(spec), spec);
  if (objective.route == Objective::Route::adjoint) {
    const auto [forward, backward] = objective.requests_of_adjoint(spec);
    return {forward, backward};
  }
  if (objective.by.empty()) return {};
  return {request_of(objective.spec_for(spec), spec.loop.variant)};
}

Findings review_objective(const RunSpec& spec, const Notables& notables, const Summary& summary,
                          const ColumnReader& read, const Observer& observer) {
  const Bindings bindings = bindings_of(spec);
  // Statistics count the finite values of the samples that have ended well.
  const auto count_of = [&](std::size_t column) { return summary.statistics(column).count; };
  ObjectiveRunner::Gaps gaps;
  if (spec.samples.size > 0) {
    const std::size_t loss = spec.layout.integrated_columns();
    gaps.without_loss = count_of(0) - count_of(loss);
    for (std::size_t column = loss + 1; column < spec.layout.summarised_columns(); ++column)
      gaps.without_gradient = std::max(gaps.without_gradient, count_of(loss) - count_of(column));
  }
  return make_objective_runner(spec, Objective(bindings, spec), bindings)
      ->review(notables, summary.sample_steps, gaps, read, observer);
}

}  // namespace covey
