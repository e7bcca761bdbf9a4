#pragma once

#include "covey/detail/codegen/toolchain.hpp"
#include "covey/detail/direct/objective_kernels.hpp"
#include "covey/detail/direct/objective_runner.hpp"

namespace covey {

/// The planes in which an Objective is worked out, for so many samples at a time. Saved values exist for
/// these alone, so the memory does not grow with the run.
template <class Real>
class ObjectiveTile {
 public:
  /// The specification has the objective's inputs as its sensitivities if the route is forward.
  ObjectiveTile(const RunSpec& spec, const Objective& objective, const Bindings& bindings,
                std::int64_t capacity);

  /// Copies the caller's arrays that are out of the device's reach, once for each run.
  void upload_arrays();
  /// Draws those of the `values` that the bindings do not give.
  void load(const Batch& batch, Values values);

  /// Integrates, and sets the loss; in forward mode the gradient too.
  RunReport evaluate(const Observer& observer, const codegen::Waiting& waiting);
  /// Sets the gradient by the adjoint, after `evaluate`. The ensemble then has the starts again.
  RunReport sweep_back(const Solver& method, const Observer& observer, const codegen::Waiting& waiting);

  ObjectiveRunner::Gaps conclude();

  const Ensemble<Real>& ensemble() const { return ensemble_; }

  // These may be longer than the batch.
  Plane<Real> loss, size;
  std::vector<Plane<Real>> gradients;

 private:
  template <class T>
  objective::Operand<T> operand_of(const Input& input);
  template <class T>
  void add_input(const Bindings& bindings, const std::string& name, const Plane<T>& plane);
  void describe_terms();
  objective::Tile<Real> kernel_view() const;

  Space space_;
  const RunSpec& spec_;
  const Objective& objective_;
  const Bindings& bindings_;
  Values drawn_;
  Ensemble<Real> storage_, ensemble_;
  std::vector<std::function<void()>> uploads_;
  std::vector<std::function<void(const Batch&)>> gathers_;
  std::vector<Plane<Real>> seeds_;
  Plane<objective::Term<Real>> terms_;
  Plane<objective::PlaneAt<Real>> gradient_planes_, sensitivity_planes_;
};

}  // namespace covey
