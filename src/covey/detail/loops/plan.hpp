#pragma once

#include <memory>
#include <variant>

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/kernels/kernels.hpp"
#include "covey/detail/loops/options.hpp"

namespace covey {

/// Integrates one ensemble. It validates and allocates once, and can be run many times.
/// It shares the ensemble's planes, and must be destroyed before Kokkos is finalised.
class Plan {
 public:
  /// Throws InputError on a bad argument. Each kind of model has its `make_kernels` in codegen/.
  template <class M, class Method, class Real>
  Plan(const Space& space, const M& model, const Method& method, const Ensemble<Real>& ensemble,
       const LoopOptions& options = {})
      : Plan(make_kernels(space, model, method, ensemble, options.team_size), ensemble, options) {}

  /// For kernels made elsewhere, on the planes of `ensemble`.
  template <class Real>
  Plan(std::unique_ptr<Kernels> kernels, const Ensemble<Real>& ensemble, const LoopOptions& options)
      : ensemble_(ensemble), kernels_(std::move(kernels)), options_(options) {
    prepare();
  }

  /// For work that is several plans in turn. It goes on from a pause unless it `starts`.
  using Work = std::function<RunReport(const Observer&, bool starts)>;
  explicit Plan(Work work) : work_(std::move(work)) {}

  /// Takes every sample from t0 to its end, starting from the states in the ensemble and overwriting
  /// them. The work is complete on return.
  RunReport run(const Observer& observer = {});

  /// Continues a run that its observer paused. The report covers the whole run.
  RunReport resume(const Observer& observer = {});

  /// Continues from the states, steps and statuses in the ensemble, as Ensemble::restore leaves them. The
  /// report counts only the steps from here on.
  RunReport take_over(const Observer& observer = {});

  /// The samples that it takes to keep the hardware busy. Not for a plan of `Work`.
  int busy_lanes() const;

 private:
  enum class From : std::uint8_t { start, pause, planes };

  void prepare();
  RunReport drive(const Observer& observer, From from);

  std::variant<Ensemble<double>, Ensemble<float>> ensemble_;  // keeps the kernels' pointers alive
  std::unique_ptr<Kernels> kernels_;
  Work work_;
  LoopOptions options_;
  LoopOptions picked_;
  RunReport report_;
  std::int64_t earlier_steps_ = 0;  ///< of the run that was taken over
};

}  // namespace covey
