#include "covey/detail/direct/gradient_plan.hpp"

#include "covey/detail/direct/objective_runner.hpp"

namespace covey {

template <class Real>
Plan objective_plan(const Space& space, const Equations& model, const Solver& method,
                    const Ensemble<Real>& ensemble, const Gradient<Real>& gradient) {
  check_gradient(ensemble, model.layout(), gradient);
  ensemble.timeline(method);  // refuses a bad setting
  const Layout& layout = ensemble.layout;
  RunSpec spec;
  spec.equations = std::make_shared<const Equations>(model);
  spec.layout = layout;
  spec.samples = ensemble.batch;
  spec.method = method;
  spec.precision = std::is_same_v<Real, float> ? Precision::float32 : Precision::float64;
  check_gradient(spec);
  equations::require_suitable(model, method.scheme, {});

  Bindings bindings;
  for (std::size_t k = 0; k < layout.states.size(); ++k) {
    bindings.inputs[layout.states[k]] = array_on_device(ensemble.states[k]);
    bindings.inputs[weight_of(layout.states[k])] = array_on_device(gradient.weights[k]);
    bindings.outputs[gradient_by(layout.states[k])] = array_on_device(gradient.by_states[k]);
  }
  for (std::size_t k = 0; k < layout.parameters.size(); ++k) {
    bindings.inputs[layout.parameters[k]] = array_on_device(ensemble.parameters[k]);
    bindings.outputs[gradient_by(layout.parameters[k])] = array_on_device(gradient.by_parameters[k]);
  }
  if (layout.has_t0) bindings.inputs["t0"] = array_on_device(ensemble.t0);
  if (layout.has_t_end) bindings.inputs["t_end"] = array_on_device(ensemble.t_end);
  if (!layout.has_t_end) bindings.inputs["steps"] = array_on_device(ensemble.requested_steps);
  bindings.outputs["steps"] = array_on_device(ensemble.steps);
  bindings.outputs["status"] = array_on_device(ensemble.status);

  const std::shared_ptr runner = make_objective_runner(spec, Objective(bindings, spec), bindings);
  // The copies keep the planes alive.
  return Plan([runner, space, ensemble, gradient](const Observer& observer, bool starts) {
    wait_for(space, "covey::gradient_plan");
    if (starts) runner->rewind();
    return runner->evaluate(observer);
  });
}

template Plan objective_plan(const Space&, const Equations&, const Solver&, const Ensemble<double>&,
                             const Gradient<double>&);
template Plan objective_plan(const Space&, const Equations&, const Solver&, const Ensemble<float>&,
                             const Gradient<float>&);

}  // namespace covey
