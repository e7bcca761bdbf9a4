#pragma once

#include <functional>
#include <optional>

#include "covey/detail/ensemble/gradient.hpp"
#include "covey/detail/kernels/compactor.hpp"
#include "covey/detail/kernels/launch/device_loop.hpp"
#include "covey/detail/kernels/plain_launch.hpp"
#include "covey/detail/kernels/problem.hpp"

namespace covey {

/// Strings, so that a launch does not build one.
namespace labels {
inline const std::string advance = "covey::kernels::advance";
inline const std::string persistent = "covey::kernels::persistent";
inline const std::string binned = "covey::kernels::binned";
}  // namespace labels

/// The part of Kernels that is the same for every model, and so is compiled once.
class CommonKernels : public Kernels {
 public:
  template <class Real>
  CommonKernels(const Space& space, const Ensemble<Real>& ensemble, const Solver& method, int team_size);

  int size() const override { return size_; }
  bool knows_counts() const override { return !timeline_.is_adaptive(); }
  void wish_for(const LaunchShape& shape) override { launcher_.wish_for(shape); }
  void reserve(Workspace workspace) override;
  void rehearse(Advance kernel, Policy policy) override;
  void advance_plain(const Launch& launch) override;
  void replay() override;
  void record_device_loop() override;
  void replay_on_device(double seconds) override;
  Selection compact(const Selection& from, int running, Policy policy) override;
  Selection move_together(int extent, int running, Policy policy) override;
  void restore_order(Policy policy) override;
  Survey survey(int count) override;
  void begin_time_slice(double seconds) override { launcher_.begin_time_slice(seconds); }
  void reset_counts() override;
  void start() override;
  std::int64_t take_over() override;
  FullTally tally() override;
  std::int64_t launches() const override;
  LaunchShape shape() const override { return launcher_.shape(); }

  void launch_at_start(std::function<void()> launch) {
    if (!is_continued_) first_launches_.push_back(std::move(launch));
  }

 protected:
  Launcher& launcher() { return launcher_; }
  const Launcher& launcher() const { return launcher_; }
  const Timeline& timeline() const { return timeline_; }

  /// Calls plain::for_each_sample with the model's loop.
  virtual void launch_plain(const Launch& /*launch*/) {
    throw InputError("these kernels have no plain loop");
  }

  template <class Body>
  void record_graph(const std::string& label, Policy policy, const GroupKernel<Body>& kernel, int count) {
    graph_ = launcher_.record(label, policy, kernel, count);
    graph_launches_ = count;
    graph_shape_ = launcher_.shape();
  }

 private:
  Launcher launcher_;
  Timeline timeline_;
  const std::int32_t* rejected_;  ///< null under a fixed step
  int size_;
  Compactor compactor_;
  std::optional<Launcher::Graph> graph_;
  int graph_launches_ = 0;
  LaunchShape graph_shape_;
  std::optional<DeviceLoop> device_loop_;
  bool is_continued_;  ///< see Layout
  std::vector<std::function<void()>> first_launches_;
};

/// Throws InputError unless the ensemble is whole and has these states, parameters and stops.
template <class Real>
void check_ensemble(const Ensemble<Real>& ensemble, const Layout& model);

/// Throws InputError unless a C++ model that is compiled for so many directions can run like this.
void check_compiled_for(const Solver& method, const Layout& layout, int directions);

/// `check_ensemble`, and the same for a gradient.
template <class Real>
void check_gradient(const Ensemble<Real>& ensemble, const Layout& model, const Gradient<Real>& gradient);

template <class Tableau, class M, class Real>
Problem<M, Tableau, Real> make_problem(const M& model, const Ensemble<Real>& ensemble,
                                       const Timeline& timeline) {
  Problem<M, Tableau, Real> problem{model, {}, {}, timeline};
  {
    // These must round as a kernel's would. The volatile copies keep the arithmetic within the mode.
    const KernelFloatMode mode;
    const volatile double dt = timeline.dt;
    const volatile Real step = static_cast<Real>(dt);
    problem.usual_step = step;
    const auto lengths = rk4_lengths_of(problem.usual_step);
    for (int k = 0; k < lengths.size; ++k) {
      const volatile Real length = lengths[k];
      problem.usual_lengths[k] = length;
    }
  }
  for (int k = 0; k < problem.state_count; ++k) {
    const int tangent = k - problem.checked_count;
    problem.states[k] = (tangent < 0 ? ensemble.states[k] : ensemble.sensitivities[tangent]).data();
  }
  for (int k = 0; k < problem.parameter_count; ++k) problem.parameters[k] = ensemble.parameters[k].data();
  return problem;
}

}  // namespace covey
