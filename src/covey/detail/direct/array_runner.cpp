#include "covey/detail/direct/array_runner.hpp"

#include "covey/detail/base/transfer.hpp"
#include "covey/detail/check/failures.hpp"
#include "covey/detail/check/unmended.hpp"
#include "covey/detail/codegen/typed_kernels.hpp"
#include "covey/detail/direct/objective_runner.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/loops/plan.hpp"
#include "covey/detail/run/model_code.hpp"
#include "covey/detail/statistics/find_notables.hpp"

namespace covey {

struct WriteTimes {
  Timeline timeline;
  double* times;

  KOKKOS_FUNCTION void operator()(int i) const { times[i] = timeline.time(i); }
};

namespace {

template <class Real>
class ArrayRunnerOf final : public ArrayRunner {
 public:
  ArrayRunnerOf(RunSpec spec, const Bindings& bindings, bool reverses, const codegen::Waiting& waiting)
      : spec_(std::move(spec)), bindings_(bindings), reverses_(reverses) {
    make_plan(waiting);
    drawn_ = spec_.values;
    std::erase_if(drawn_, [&](const auto& value) { return bindings.inputs.contains(value.first); });
    if (reverses) steps_until_review_ = INT64_MAX;
  }

  std::optional<Names> rebind(const Bindings& bindings, bool wants_review,
                              const codegen::Waiting& waiting) override {
    const Bindings::Change change = bindings.change_from(bindings_);
    if (change == Bindings::Change::other) return std::nullopt;
    if (change == Bindings::Change::addresses) validate_memory(bindings, spec_.layout);
    std::optional<Names> warnings = take_new_values(bindings, bounds_on_device, spec_);
    if (!warnings) return warnings;
    bindings_.take_entries_of(bindings);
    if (change == Bindings::Change::addresses && !copies_arrays_) {
      // The kernels hold the addresses of their planes. Copying some thousands of values costs less than new
      // kernels.
      constexpr std::int64_t most_copied_samples = 1 << 16;
      copies_arrays_ = samples_ <= most_copied_samples;
      make_plan(waiting);
    }
    if (wants_review && !reverses_) steps_until_review_ = 0;
    has_new_values_ = !reverses_;
    return warnings;
  }

  RunReport run(const Observer& observer) override {
    wait_for_other_streams();
    findings.reset();
    std::optional<Review> review;
    if (steps_until_review_ <= 0 && samples_ > 0) {
      review.emplace(spec_, reader_of(bindings_, spec_.samples.first));
      if (std::ranges::any_of(spec_.layout.states,
                              [&](const std::string& name) { return bindings_.is_in_place(name); }))
        review->keep_inputs();
    }
    RunReport report = integrate(observer);
    steps_until_review_ -= report.sample_steps;
    if (std::exchange(has_new_values_, false) && !review && report.complete) count_failures();
    if (!review || !report.complete) return report;
    try {
      // Its steps are no part of the progress.
      const Observer is_wanted = [&](const Progress& /*progress*/) { return observer({0, 0}); };
      findings = review->run(find_notables(space_, ensemble_), report.sample_steps,
                             observer ? is_wanted : Observer());
    } catch (const RepeatInterrupted&) {
      report.complete = false;
    }
    steps_until_review_ =
        std::max(steps_between_reviews, report.sample_steps / samples_ * samples_between_reviews) -
        report.sample_steps;
    return report;
  }

 private:
  // A review costs about as much as a twentieth of either.
  static constexpr std::int64_t steps_between_reviews = 5'000'000;
  static constexpr std::int64_t samples_between_reviews = 3000;

  void make_plan(const codegen::Waiting& waiting) {
    plan_.reset();
    before_.clear();
    after_.clear();
    ensemble_ = Ensemble<Real>::without_planes(spec_.layout, spec_.samples);
    place_times(bindings_);
    if (reverses_) {
      const Gradient<Real> gradient = place_gradient(bindings_);
      ensemble_.allocate_missing(space_);
      plan_ = std::make_unique<Plan>(
          make_gradient_kernels(space_, spec_.arithmetic(), spec_.method, ensemble_, gradient, waiting),
          ensemble_, gradient_loop);
      return;
    }
    place_results(bindings_);
    ensemble_.allocate_missing(space_);
    timeline_ = ensemble_.timeline(spec_.method);
    plan_ = std::make_unique<Plan>(kernels_for(space_, spec_, ensemble_, spec_.loop, waiting), ensemble_,
                                   spec_.loop);
  }

  /// New values may make samples fail, and that must not wait for the next review.
  void count_failures() {
    const Notables notables = find_notables(space_, ensemble_);
    for (const Status status : failures) {
      const std::int64_t count = notables.by_status[static_cast<std::size_t>(status)].count;
      if (count == 0) continue;
      if (!findings) findings.emplace();
      findings->failures.push_back(count_of_failures(status, count, samples_, spec_.method.max_steps));
    }
    if (notables.unmended.count == 0 || !spec_.accuracy.check) return;
    if (!findings) findings.emplace();
    findings->accuracy.doubtful = notables.unmended.count;
    findings->accuracy.warnings.push_back(count_of_unmended(spec_, notables.unmended.count));
  }

  RunReport integrate(const Observer& observer) {
    for (const auto& copy_in : before_) copy_in();
    if (!drawn_.empty() || spec_.layout.derives_states) draw_inputs(space_, spec_, ensemble_, drawn_);
    const RunReport report = plan_->run(observer);
    if (is_few()) {
      for (int i = 0; i < times_.extent_int(0); ++i) WriteTimes{timeline_, times_.data()}(i);
    } else if (times_.size() > 0) {
      Kokkos::parallel_for("covey::capi::times",
                           Kokkos::RangePolicy<Space, int>(space_, 0, times_.extent_int(0)),
                           WriteTimes{timeline_, times_.data()});
    }
    for (const auto& copy_out : after_) copy_out();
    wait_for(space_, "covey::capi::run");
    return report;
  }

  template <class Map>
  static const typename Map::mapped_type* entry(const Map& map, const std::string& name) {
    const auto found = map.find(name);
    return found != map.end() ? &found->second : nullptr;
  }

  /// So few that a launch to copy them would cost more than the copy.
  bool is_few() const { return on_cpu && samples_ <= 1024; }

  static bool is_in_reach(const Array* array) {
    return array != nullptr && (on_cpu || array->device != host_device);
  }

  /// `reordered` moves samples about, so it cannot work in the caller's inputs.
  bool shares_inputs() const { return spec_.loop.variant != Variant::reordered; }

  void place_times(const Bindings& bindings) {
    const auto read = [&](const std::string& name, auto& plane) {
      if (const Input* input = entry(bindings.inputs, name))
        place(name, plane, input, nullptr, shares_inputs());
    };
    read("t0", ensemble_.t0);
    read("t_end", ensemble_.t_end);
    read("steps", ensemble_.requested_steps);
  }

  void place_results(const Bindings& bindings) {
    for (const SchemaColumn& column : schema_of(spec_.layout)) {
      const bool is_parameter = column.role == Role::parameter;
      const Input* input =
          is_parameter || column.role == Role::state ? entry(bindings.inputs, column.name) : nullptr;
      const Array* output = entry(bindings.outputs, column.name);
      if (input == nullptr && output == nullptr) continue;
      const auto place_column = [&](auto& plane) {
        place(column.name, plane, input, output, is_parameter && output == nullptr && shares_inputs());
      };
      if (column.role == Role::time) place_column(times_);
      visit_column(ensemble_, column.role, column.position, place_column);
    }
  }

  Gradient<Real> place_gradient(const Bindings& bindings) {
    const auto read = [&](const std::string& name, auto& plane) {
      place(name, plane, entry(bindings.inputs, name), nullptr, true);
    };
    const auto write = [&](const std::string& name, auto& plane) {
      place(name, plane, nullptr, entry(bindings.outputs, name), false);
    };
    static const Input no_weight = 0.0;
    Gradient<Real> gradient;
    for (std::size_t k = 0; k < ensemble_.states.size(); ++k) {
      const std::string& name = spec_.layout.states[k];
      const Input* weight = entry(bindings.inputs, weight_of(name));
      read(name, ensemble_.states[k]);
      place(weight_of(name), gradient.weights.emplace_back(), weight != nullptr ? weight : &no_weight,
            nullptr, true);
      write(gradient_by(name), gradient.by_states.emplace_back());
    }
    for (std::size_t k = 0; k < ensemble_.parameters.size(); ++k) {
      read(spec_.layout.parameters[k], ensemble_.parameters[k]);
      write(gradient_by(spec_.layout.parameters[k]), gradient.by_parameters.emplace_back());
    }
    write("steps", ensemble_.steps);
    write("status", ensemble_.status);
    return gradient;
  }

  /// Makes the plane the output, or else the input, or else new memory, and notes the copies that this
  /// leaves. Those read the bindings when they run, and so follow a new constant or address.
  template <class T>
  void place(const std::string& name, Plane<T>& plane, const Input* input, const Array* output,
             bool may_be_input) {
    const Array* given = std::get_if<Array>(input);
    const Array* shared = may_be_input ? given : output;
    plane = is_in_reach(shared) && !copies_arrays_
                ? view_of<Plane<T>>(*shared)
                : allocate_plane<T>(space_, "covey::capi::" + name, samples_);
    using OnHost = Kokkos::View<T*, Kokkos::HostSpace>;
    if (const double* constant = std::get_if<double>(input)) {
      if constexpr (std::is_arithmetic_v<T>)
        before_.emplace_back([=, this] { copy(plane, static_cast<T>(*constant)); });
    } else if (given != nullptr && given->data != plane.data()) {
      before_.emplace_back([=, this] {
        is_in_reach(given) ? copy(plane, view_of<Plane<T>>(*given)) : copy(plane, view_of<OnHost>(*given));
      });
    }
    if (output == nullptr || output->data == plane.data()) return;
    after_.emplace_back([=, this] {
      is_in_reach(output) ? copy(view_of<Plane<T>>(*output), plane) : copy(view_of<OnHost>(*output), plane);
    });
  }

  template <class View>
  View view_of(const Array& array) const {
    return View(static_cast<typename View::pointer_type>(array.data), static_cast<std::size_t>(samples_));
  }

  template <class To, class From>
  void copy(const To& to, const From& from) const {
    if (!is_few()) {
      Kokkos::deep_copy(space_, to, from);
    } else if constexpr (Kokkos::is_view_v<From>) {
      std::copy_n(from.data(), to.size(), to.data());
    } else {
      std::fill_n(to.data(), to.size(), from);
    }
  }

  Space space_;
  RunSpec spec_;
  Bindings bindings_;
  bool reverses_;
  Values drawn_;
  bool copies_arrays_ = false;  ///< rather than work in them, since the caller gives other ones
  bool has_new_values_ = false;
  std::int64_t steps_until_review_ = 0;
  std::int64_t samples_ = spec_.samples.size;
  Ensemble<Real> ensemble_;
  Plane<double> times_;
  Timeline timeline_{};
  std::vector<std::function<void()>> before_, after_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace

ColumnReader reader_of(const Bindings& bindings, std::int64_t first) {
  return [&bindings, first](const std::string& name, std::int64_t index) {
    const auto& array = std::get<Array>(bindings.inputs.at(name));
    const auto read = [&]<class T>(T value) -> double {
      T* place = static_cast<T*>(array.data) + (index - first);
      if (array.device == host_device) return *place;
      Kokkos::deep_copy(value, Kokkos::View<T, Space::memory_space>(place));
      return value;
    };
    const auto type = static_cast<ValueType>(array.type);
    if (type == ValueType::int32) return read(std::int32_t{0});
    return type == ValueType::float32 ? read(0.0F) : read(0.0);
  };
}

Uniform bounds_on_device(const Array& array) {
  wait_for_other_streams();
  std::vector<char> bytes;
  download(Space(),
           Plane<char>(static_cast<char*>(array.data),
                       array.length * bytes_of(static_cast<ValueType>(array.type))),
           bytes);
  return bounds_on_host({bytes.data(), array.length, array.type, host_device});
}

std::unique_ptr<ArrayRunner> make_array_runner(RunSpec spec, const Bindings& bindings, bool reverses,
                                               const codegen::Waiting& waiting) {
  if (reverses) {
    if (Objective objective(bindings, spec); objective.route != Objective::Route::fixed_step_reverse)
      return make_objective_runner(std::move(spec), std::move(objective), bindings);
  }
  if (spec.is_float32())
    return std::make_unique<ArrayRunnerOf<float>>(std::move(spec), bindings, reverses, waiting);
  return std::make_unique<ArrayRunnerOf<double>>(std::move(spec), bindings, reverses, waiting);
}

}  // namespace covey
