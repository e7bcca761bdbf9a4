#include "covey/detail/direct/objective_runner.hpp"

#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/base/transfer.hpp"
#include "covey/detail/check/gradient_check.hpp"
#include "covey/detail/direct/objective_tile.hpp"
#include "covey/detail/statistics/find_notables.hpp"

namespace covey {
namespace {

std::int64_t capacity_for(const RunSpec& spec, const Objective& objective) {
  constexpr std::int64_t most_bytes = on_cpu ? 32 << 20 : 1 << 30;
  const std::int64_t bytes = spec.sample_bytes() + (std::ssize(objective.terms) + std::ssize(objective.by)) *
                                                       bytes_of(spec.precision);
  return std::min(spec.samples.size, std::max<std::int64_t>(most_bytes / bytes, 128));
}

template <class Real>
class ObjectiveRunnerOf final : public ObjectiveRunner {
 public:
  ObjectiveRunnerOf(RunSpec spec, Objective objective, const Bindings& bindings)
      : objective_(std::move(objective)),
        spec_(objective_.spec_for(std::move(spec))),
        bindings_(bindings),
        capacity_(capacity_for(spec_, objective_)),
        tile_(spec_, objective_, bindings_, capacity_) {}

  RunReport run(const Observer& observer) override try {
    wait_for_other_streams();
    findings.reset();
    rewind();
    if (!evaluate(observer).complete) return {};
    if (spec_.samples.size > 0) {
      findings = review(notables, report_.sample_steps, gaps_, reader_of(bindings_, spec_.samples.first),
                        aside(observer));
    }
    return report_;
  } catch (const RepeatInterrupted&) {
    return {};
  }

  void rewind() override {
    tile_.upload_arrays();
    report_ = {.variant = gradient_loop.variant};
    notables = {};
    gaps_ = {};
    done_ = 0;
    has_dropped_tile_ = false;
  }

  RunReport evaluate(const Observer& observer) override {
    const Stopwatch stopwatch;
    try {
      while (done_ < spec_.samples.size) {
        evaluate_tile(has_dropped_tile_ ? Observer() : observer);
        has_dropped_tile_ = false;
        if (done_ < spec_.samples.size && observer && !observer({0, 0})) break;
      }
    } catch (const RepeatInterrupted&) {
      has_dropped_tile_ = true;
    }
    report_.seconds += stopwatch.seconds();
    report_.complete = done_ == spec_.samples.size;
    return report_;
  }

  Findings review(const Notables& found, std::int64_t sample_steps, const Gaps& gaps,
                  const ColumnReader& read, const Observer& observer) override {
    const Review review(spec_, read);
    Findings all = review.run(found, sample_steps, observer);
    const auto warn_of = [&](std::int64_t count, const std::string& lack) {
      if (count == 0) return;
      all.accuracy.warnings.push_back(count_text(count) + " of " + count_text(spec_.samples.size) +
                                      " samples have " + lack);
    };
    warn_of(
        gaps.without_loss,
        "no loss and no gradient: a value that has a datum or a weight is absent, as at a time outside the "
        "sample's span or after its stop, or a weight is NaN");
    warn_of(gaps.without_gradient, std::string("a gradient that is not finite, ") + causes_of_infinity);
    if (!is_adjoint() || !spec_.accuracy.check || spec_.samples.size == 0) return all;
    const Batch typical = review.typical_samples();
    CheckBudget budget = review.budget(found, sample_steps);
    const Batch batch = typical.slice(
        0, std::min({typical.size, capacity_, static_cast<std::int64_t>(budget.most_samples())}));
    budget.spend(spec_, batch.size, found.most_steps_or(0));
    check_adjoint(batch, finer_sweep(spec_, budget, batch.size), read, all.accuracy, observer);
    return all;
  }

 private:
  bool is_adjoint() const { return objective_.route == Objective::Route::adjoint; }

  void evaluate_tile(const Observer& observer) {
    const Batch batch = spec_.samples.slice(done_, std::min(capacity_, spec_.samples.size - done_));
    tile_.load(batch, spec_.values);
    const RunReport run = checked(
        tile_.evaluate(observer ? share_of(observer, done_, batch.size) : Observer(), waiting_for(observer)));
    Notables found = find_notables(space_, tile_.ensemble());
    if (is_adjoint()) checked(tile_.sweep_back(spec_.method, aside(observer), waiting_for(observer)));
    // A sensitivity that has no weight does not matter here.
    found.with_non_finite_sensitivity = {};
    notables += found;
    const auto [without_loss, without_gradient] = tile_.conclude();
    gaps_ = {gaps_.without_loss + without_loss, gaps_.without_gradient + without_gradient};
    hand_over(done_, batch.size);
    done_ += batch.size;
    report_.variant = run.variant;
    report_.policy = run.policy;
    report_.shape = run.shape;
    report_.sample_steps += run.sample_steps;
  }

  /// An observer for steps that are no part of the progress.
  static Observer aside(const Observer& observer) {
    if (!observer) return {};
    return [&observer](const Progress& /*progress*/) { return observer({0, 0}); };
  }

  static codegen::Waiting waiting_for(const Observer& observer) {
    return [&observer] {
      if (observer && !observer({0, 0})) throw RepeatInterrupted();
    };
  }

  /// The tiles to come are taken to be like those so far.
  Observer share_of(const Observer& observer, std::int64_t done, std::int64_t size) const {
    const double scale = static_cast<double>(spec_.samples.size) / static_cast<double>(done + size);
    return [&observer, scale, earlier = report_.sample_steps](const Progress& progress) {
      const double planned = scale * static_cast<double>(earlier + progress.planned_steps);
      return observer({earlier + progress.sample_steps, static_cast<std::int64_t>(planned)});
    };
  }

  RunReport checked(const RunReport& run) {
    if (!run.complete) throw RepeatInterrupted();
    report_.model_code = report_.model_code | run.model_code;
    report_.compiler_warning += run.compiler_warning;
    return run;
  }

  void hand_over(std::int64_t offset, std::int64_t count) {
    const auto copy = [&]<class T>(const std::string& name, const Plane<T>& plane) {
      const auto output = bindings_.outputs.find(name);
      if (output == bindings_.outputs.end()) return;
      T* const place = static_cast<T*>(output->second.data) + offset;
      const Plane<T> from(plane.data(), count);
      if (output->second.device == host_device) {
        Kokkos::deep_copy(space_, Kokkos::View<T*, Kokkos::HostSpace>(place, count), from);
      } else {
        Kokkos::deep_copy(space_, Plane<T>(place, count), from);
      }
    };
    copy(loss_name, tile_.loss);
    copy("steps", tile_.ensemble().steps);
    copy("status", tile_.ensemble().status);
    for (std::size_t k = 0; k < objective_.by.size(); ++k)
      copy(gradient_by(objective_.by[k]), tile_.gradients[k]);
    wait_for(space_, "covey::objective::hand_over");
  }

  void check_adjoint(const Batch& batch, const std::optional<Solver>& finer, const ColumnReader& read,
                     Accuracy& accuracy, const Observer& observer) {
    if (!finer) return;
    const auto on_host = [&](const Plane<Real>& plane) {
      std::vector<Real> values;
      download(space_, plane, values);
      return std::vector<double>(values.begin(), values.begin() + batch.size);
    };
    const auto gradients_by = [&](const Solver& method) {
      checked(tile_.sweep_back(method, observer, {}));
      tile_.conclude();
      std::vector<std::vector<double>> all;
      all.reserve(tile_.gradients.size());
      for (const Plane<Real>& gradient : tile_.gradients) all.push_back(on_host(gradient));
      return all;
    };
    tile_.load(batch, values_of(spec_, batch, read));
    checked(tile_.evaluate(observer, {}));
    compare_gradients(
        spec_,
        {batch, read, on_host(tile_.size), objective_.by, gradients_by(spec_.method), gradients_by(*finer)},
        accuracy);
  }

  Space space_;
  Objective objective_;
  RunSpec spec_;
  Bindings bindings_;
  std::int64_t capacity_;
  ObjectiveTile<Real> tile_;
  RunReport report_;
  Gaps gaps_;
  std::int64_t done_ = 0;
  bool has_dropped_tile_ = false;
};

}  // namespace

std::unique_ptr<ObjectiveRunner> make_objective_runner(RunSpec spec, Objective objective,
                                                       const Bindings& bindings) {
  if (spec.is_float32())
    return std::make_unique<ObjectiveRunnerOf<float>>(std::move(spec), std::move(objective), bindings);
  return std::make_unique<ObjectiveRunnerOf<double>>(std::move(spec), std::move(objective), bindings);
}

}  // namespace covey
