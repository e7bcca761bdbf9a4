#include "covey/run/objective_runner.hpp"

#include <fmt/format.h>

#include "covey/base/limits.hpp"
#include "covey/base/stopwatch.hpp"
#include "covey/base/transfer.hpp"
#include "covey/run/objective_tile.hpp"
#include "covey/statistics/find_notables.hpp"

namespace covey {
namespace {

RunSpec spec_for(const Objective& objective, RunSpec spec) {
  if (objective.route == Objective::Route::forward) spec.layout.sensitivities = objective.by;
  spec.layout.saves_sensitivities = true;
  validate(spec.layout);
  return spec;
}

std::int64_t capacity_for(const RunSpec& spec, const Objective& objective) {
  constexpr std::int64_t most_bytes = on_cpu ? 32 << 20 : 1 << 30;
  const std::int64_t bytes = spec.sample_bytes() + (std::ssize(objective.terms) + std::ssize(objective.by)) *
                                                       bytes_of(spec.precision);
  return std::min(spec.samples.size, std::max<std::int64_t>(most_bytes / bytes, 128));
}

template <class Real>
class ObjectiveRunner final : public ArrayRunner {
 public:
  ObjectiveRunner(RunSpec spec, Objective objective, const Bindings& bindings)
      : objective_(std::move(objective)),
        spec_(spec_for(objective_, std::move(spec))),
        bindings_(bindings),
        capacity_(capacity_for(spec_, objective_)),
        tile_(spec_, objective_, bindings_, capacity_) {}

  RunReport run(const Observer& observer) override try {
    wait_for_other_streams();
    findings.reset();
    const Stopwatch stopwatch;
    tile_.upload_arrays();
    report_ = {.complete = true};
    Notables notables;
    typename ObjectiveTile<Real>::Gaps gaps;
    for (std::int64_t done = 0; done < spec_.samples.size; done += capacity_) {
      const Batch batch = spec_.samples.slice(done, std::min(capacity_, spec_.samples.size - done));
      const Observer of_tile = observer ? share_of(observer, done, batch.size) : Observer();
      tile_.load(batch);
      const RunReport run = checked(tile_.evaluate(of_tile, waiting_for(observer)));
      notables += find_notables(space_, tile_.ensemble());
      if (is_adjoint()) checked(tile_.sweep_back(spec_.method, aside(observer), waiting_for(observer)));
      const auto [without_loss, without_gradient] = tile_.conclude();
      gaps = {gaps.without_loss + without_loss, gaps.without_gradient + without_gradient};
      hand_over(done, batch.size);
      report_.variant = run.variant;
      report_.policy = run.policy;
      report_.shape = run.shape;
      report_.sample_steps += run.sample_steps;
    }
    report_.seconds = stopwatch.seconds();
    // A sensitivity that has no weight does not matter here.
    notables.with_non_finite_sensitivity = {};
    if (spec_.samples.size > 0) review(notables, gaps, aside(observer));
    return report_;
  } catch (const RepeatInterrupted&) {
    return {};
  }

 private:
  bool is_adjoint() const { return objective_.route == Objective::Route::adjoint; }

  /// For steps that are no part of the progress.
  static Observer aside(const Observer& observer) {
    if (!observer) return {};
    return [&observer](const Progress& /*progress*/) { return observer({0, 0}); };
  }

  static equations::Waiting waiting_for(const Observer& observer) {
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

  void review(const Notables& notables, const typename ObjectiveTile<Real>::Gaps& gaps,
              const Observer& observer) {
    const Review review(spec_, reader_of(bindings_, spec_.samples.first));
    findings = review.run(notables, observer);
    Names& warnings = findings->accuracy.warnings;
    const auto warn_of = [&](std::int64_t count, const std::string& lack) {
      if (count > 0)
        warnings.push_back(
            fmt::format("{} of {} samples have {}", count_text(count), count_text(spec_.samples.size), lack));
    };
    warn_of(gaps.without_loss,
            "no loss and no gradient: a weight is NaN, or a value that has one is, as at a time outside the "
            "sample's span or after its stop");
    warn_of(gaps.without_gradient, std::string("a gradient that is not finite, ") + causes_of_infinity);
    if (!is_adjoint() || !spec_.accuracy.check) return;
    const Batch typical = review.typical_samples();
    check_adjoint(typical.slice(0, std::min(typical.size, capacity_)), findings->accuracy, observer);
  }

  /// The review has seen no derivative, so some samples are swept again more finely, from the same seeds.
  void check_adjoint(const Batch& batch, Accuracy& accuracy, const Observer& observer) {
    Solver finer = spec_.method;
    if (!finer.is_adaptive() && !spec_.layout.has_t_end) return;
    finer.max_steps = std::min(30 * finer.max_steps, limits::steps);
    finer.dt = finer.is_adaptive() ? 0 : finer.dt / 2;
    finer.rtol =
        std::max(finer.rtol / 100, std::min(finer.rtol, 100.0 * std::numeric_limits<Real>::epsilon()));
    finer.atol /= 100;
    for (double& atol : finer.atol_by_state) atol /= 100;

    tile_.load(batch);
    checked(tile_.evaluate(observer, {}));
    const auto gradients_by = [&](const Solver& method) {
      checked(tile_.sweep_back(method, observer, {}));
      tile_.conclude();
      std::vector<std::vector<Real>> all;
      for (const Plane<Real>& gradient : tile_.gradients) download(space_, gradient, all.emplace_back());
      return all;
    };
    const auto coarse = gradients_by(spec_.method);
    const auto fine = gradients_by(finer);
    std::vector<Real> sizes;
    download(space_, tile_.size, sizes);
    const std::vector<Inputs> inputs = inputs_of(spec_, {batch}, reader_of(bindings_, spec_.samples.first));
    const Names values = spec_.layout.value_names();
    std::string worst;
    double worst_error = spec_.accuracy_tolerance();
    for (std::size_t k = 0; k < objective_.by.size(); ++k) {
      const auto position =
          static_cast<std::size_t>(std::ranges::find(values, objective_.by[k]) - values.begin());
      for (std::size_t i = 0; i < inputs.size(); ++i) {
        // As for a sensitivity: below this, doubling the input hardly changes the terms.
        const double least =
            0.1 * sizes[i] / std::max(1.0, position < values.size() ? std::abs(inputs[i][position]) : 0);
        const double error =
            std::abs(coarse[k][i] - fine[k][i]) / std::max<double>(std::abs(fine[k][i]), least);
        if (!(error > worst_error)) continue;
        worst_error = error;
        worst = fmt::format("that by {} of sample {} is {:.6g}, but {:.6g}", in_quotes(objective_.by[k]),
                            batch.index_at(static_cast<std::int64_t>(i)), coarse[k][i], fine[k][i]);
      }
    }
    if (worst.empty() || spec_.accuracy.chaotic) return;
    accuracy.worst = std::max(accuracy.worst, worst_error);
    accuracy.doubtful = std::max<std::int64_t>(accuracy.doubtful, 1);
    accuracy.warnings.push_back(
        fmt::format("the accuracy of the gradient is in doubt: {} when it is repeated more finely; try a "
                    "smaller solver.{}",
                    worst, finer.is_adaptive() ? "rtol and atol" : "dt"));
  }

  Space space_;
  Objective objective_;
  RunSpec spec_;
  Bindings bindings_;
  std::int64_t capacity_;
  ObjectiveTile<Real> tile_;
  RunReport report_;
};

}  // namespace

std::unique_ptr<ArrayRunner> make_objective_runner(RunSpec spec, Objective objective,
                                                   const Bindings& bindings) {
  if (spec.is_float32())
    return std::make_unique<ObjectiveRunner<float>>(std::move(spec), std::move(objective), bindings);
  return std::make_unique<ObjectiveRunner<double>>(std::move(spec), std::move(objective), bindings);
}

}  // namespace covey
