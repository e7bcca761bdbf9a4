#pragma once

#include <optional>

#include "covey/ensemble/ensemble.hpp"
#include "covey/kernels/compactor.hpp"
#include "covey/kernels/problem.hpp"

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
  void reserve(Workspace workspace) override;
  void replay() override;
  Selection compact(const Selection& from, int running, Policy policy) override;
  Selection move_together(int extent, int running, Policy policy) override;
  void restore_order(Policy policy) override;
  Survey survey(int count) override;
  void reset_counts() override;
  std::int64_t take_over() override;
  Tally tally() override;
  std::int64_t launches() const override;

 protected:
  Launcher& launcher() { return launcher_; }
  const Launcher& launcher() const { return launcher_; }
  const Timeline& timeline() const { return timeline_; }

  template <class Body>
  void record_graph(const std::string& label, Policy policy, const CrewKernel<Body>& kernel, int count) {
    graph_ = launcher_.record(label, policy, kernel, count);
    graph_launches_ = count;
  }

 private:
  Launcher launcher_;
  Timeline timeline_;
  int size_;
  Compactor compactor_;
  std::optional<Launcher::Graph> graph_;
  int graph_launches_ = 0;
};

/// Throws InputError unless the ensemble is whole and has these states, parameters and stops.
template <class Real>
void check_ensemble(const Ensemble<Real>& ensemble, const Layout& model);

template <class Tableau, class M, class Real>
Problem<M, Tableau, Real> make_problem(const M& model, const Ensemble<Real>& ensemble,
                                       const Timeline& timeline) {
  Problem<M, Tableau, Real> problem{model, {}, {}, timeline};
  for (int k = 0; k < problem.state_count; ++k) problem.states[k] = ensemble.states[k].data();
  for (int k = 0; k < problem.parameter_count; ++k) problem.parameters[k] = ensemble.parameters[k].data();
  return problem;
}

}  // namespace covey
