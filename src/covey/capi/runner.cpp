#include "covey/capi/runner.hpp"

#include "covey/equations/typed_kernels.hpp"
#include "covey/loops/plan.hpp"

namespace covey::capi {

struct WriteTimes {
  Timeline timeline;
  double* times;

  KOKKOS_FUNCTION void operator()(int i) const { times[i] = timeline.time(i); }
};

namespace {

template <class Real>
class RunnerOf final : public Runner {
 public:
  RunnerOf(const Job& job, const equations::Waiting& waiting)
      : samples_(job.samples),
        // That variant moves samples about, inputs and all.
        shares_inputs_(job.settings.loop().variant != Variant::reordered) {
    auto ensemble = Ensemble<Real>::without_planes(job.layout, {0, samples_});
    place_inputs(job.bindings, ensemble);
    const Solver solver = job.settings.solver();
    if (job.reverses) {
      const Gradient<Real> gradient = place_gradient(job.bindings, ensemble);
      ensemble.allocate_missing(space_);
      plan_ = std::make_unique<Plan>(
          make_gradient_kernels(space_, job.model, solver, ensemble, gradient, waiting), ensemble,
          gradient_loop);
      return;
    }
    place_outputs(job.bindings, ensemble);
    ensemble.allocate_missing(space_);
    timeline_ = ensemble.timeline(solver);
    const LoopOptions& options = job.settings.loop();
    plan_ = std::make_unique<Plan>(
        make_kernels(space_, job.model, solver, ensemble, options.team_size, waiting), ensemble, options);
  }

  RunReport run(const Observer& observer) override {
    wait_for_other_streams();
    for (const auto& copy : before_) copy();
    const RunReport report = plan_->run(observer);
    if (is_few()) {
      for (int i = 0; i < times_.extent_int(0); ++i) WriteTimes{timeline_, times_.data()}(i);
    } else if (times_.size() > 0) {
      Kokkos::parallel_for("covey::capi::times",
                           Kokkos::RangePolicy<Space, int>(space_, 0, times_.extent_int(0)),
                           WriteTimes{timeline_, times_.data()});
    }
    for (const auto& copy : after_) copy();
    wait_for(space_, "covey::capi::run");
    return report;
  }

 private:
  template <class Map>
  static const typename Map::mapped_type* entry(const Map& map, const std::string& name) {
    const auto found = map.find(name);
    return found != map.end() ? &found->second : nullptr;
  }

  /// So few that a launch to copy them would cost more than the copy.
  bool is_few() const { return on_cpu && samples_ <= 1024; }

  static bool is_in_reach(const Array* array) {
    return array != nullptr && (on_cpu || array->device != COVEY_HOST);
  }

  void place_inputs(const Bindings& bindings, Ensemble<Real>& ensemble) {
    const auto read = [&](const std::string& name, auto& plane) {
      if (const Input* input = entry(bindings.inputs, name))
        place(name, plane, input, nullptr, shares_inputs_);
    };
    for (std::size_t k = 0; k < ensemble.parameters.size(); ++k)
      read(ensemble.layout.parameters[k], ensemble.parameters[k]);
    read("t0", ensemble.t0);
    read("t_end", ensemble.t_end);
    read("steps", ensemble.requested_steps);
  }

  void place_outputs(const Bindings& bindings, Ensemble<Real>& ensemble) {
    for (std::size_t k = 0; k < ensemble.states.size(); ++k) {
      const std::string& name = ensemble.layout.states[k];
      place(name, ensemble.states[k], entry(bindings.inputs, name), entry(bindings.outputs, name), false);
    }
    const auto write = [&](const std::string& name, auto& plane) {
      if (const Array* output = entry(bindings.outputs, name)) place(name, plane, nullptr, output, false);
    };
    write("t", times_);
    write("steps", ensemble.steps);
    write("status", ensemble.status);
    write("rejected", ensemble.rejected);
    write("stop", ensemble.stop);
    const Names saved = ensemble.layout.saved_names();
    for (std::size_t k = 0; k < saved.size(); ++k) write(saved[k], ensemble.saved[k]);
    const Names slopes = ensemble.layout.sensitivity_names();
    for (std::size_t k = 0; k < slopes.size(); ++k) write(slopes[k], ensemble.sensitivities[k]);
  }

  Gradient<Real> place_gradient(const Bindings& bindings, Ensemble<Real>& ensemble) {
    const auto write = [&](const std::string& name, auto& plane) {
      place(name, plane, nullptr, entry(bindings.outputs, name), false);
    };
    const Input no_weight = 0.0;
    Gradient<Real> gradient;
    for (std::size_t k = 0; k < ensemble.states.size(); ++k) {
      const std::string& name = ensemble.layout.states[k];
      const Input* weight = entry(bindings.inputs, weight_of(name));
      place(name, ensemble.states[k], entry(bindings.inputs, name), nullptr, true);
      place(weight_of(name), gradient.weights.emplace_back(), weight != nullptr ? weight : &no_weight,
            nullptr, true);
      write(gradient_by(name), gradient.by_states.emplace_back());
    }
    for (const std::string& name : ensemble.layout.parameters)
      write(gradient_by(name), gradient.by_parameters.emplace_back());
    write("steps", ensemble.steps);
    write("status", ensemble.status);
    return gradient;
  }

  /// Makes the plane the output, or else the input, or else new memory, and notes the copies that this
  /// leaves.
  template <class T>
  void place(const std::string& name, Plane<T>& plane, const Input* input, const Array* output,
             bool may_be_input) {
    const Array* given = std::get_if<Array>(input);
    const Array* shared = may_be_input ? given : output;
    plane = is_in_reach(shared) ? view_of<Plane<T>>(*shared)
                                : allocate_plane<T>(space_, "covey::capi::" + name, samples_);
    using OnHost = Kokkos::View<T*, Kokkos::HostSpace>;
    if (const double* constant = std::get_if<double>(input)) {
      if constexpr (std::is_arithmetic_v<T>) add_copy(before_, plane, static_cast<T>(*constant));
    } else if (given != nullptr && given->data != plane.data()) {
      if (is_in_reach(given)) {
        add_copy(before_, plane, view_of<Plane<T>>(*given));
      } else {
        add_copy(before_, plane, view_of<OnHost>(*given));
      }
    }
    if (output != nullptr && !is_in_reach(output)) add_copy(after_, view_of<OnHost>(*output), plane);
  }

  template <class View>
  View view_of(const Array& array) const {
    return View(static_cast<typename View::pointer_type>(array.data), static_cast<std::size_t>(samples_));
  }

  template <class To, class From>
  void add_copy(std::vector<std::function<void()>>& copies, const To& to, const From& from) {
    if (!is_few()) {
      copies.emplace_back([this, to, from] { Kokkos::deep_copy(space_, to, from); });
    } else if constexpr (Kokkos::is_view_v<From>) {
      copies.emplace_back([to, from] { std::copy_n(from.data(), to.size(), to.data()); });
    } else {
      copies.emplace_back([to, from] { std::fill_n(to.data(), to.size(), from); });
    }
  }

  Space space_;
  std::int64_t samples_;
  bool shares_inputs_;
  Plane<double> times_;
  Timeline timeline_{};
  std::vector<std::function<void()>> before_, after_;
  std::unique_ptr<Plan> plan_;
};

}  // namespace

std::unique_ptr<Runner> make_runner(const Job& job, const equations::Waiting& waiting) {
  if (job.settings.is_float32()) return std::make_unique<RunnerOf<float>>(job, waiting);
  return std::make_unique<RunnerOf<double>>(job, waiting);
}

}  // namespace covey::capi
