#pragma once

#include <memory>

#include "covey/detail/base/error.hpp"
#include "covey/detail/codegen/device_tables.hpp"
#include "covey/detail/codegen/gpu_source.hpp"
#include "covey/detail/codegen/model_as_data.hpp"
#include "covey/detail/ensemble/compatibility.hpp"
#include "covey/detail/equations/linearity.hpp"
#include "covey/detail/equations/suitability.hpp"
#include "covey/detail/kernels/common_kernels.hpp"
#include "covey/detail/kernels/table/table_kernels.hpp"

namespace covey {

/// A CPU has its kernels already, and takes the model as data. A GPU's are compiled with the model,
/// unless the cache has them. `last` is the team size, or the Gradient of reverse mode.
template <class Real, class Last>
std::unique_ptr<Kernels> kernels_on_request(const codegen::Request& request, const Space& space,
                                            const Solver& solver, const Ensemble<Real>& ensemble,
                                            const Last& last, const codegen::Waiting& waiting) {
  ensemble.timeline(solver);  // refuses a bad setting before the wait for the compiler
#ifdef COVEY_ON_CPU
  const auto [model, loader] = codegen::model_as_data(request, waiting);
  std::unique_ptr<Kernels> kernels = table::make_kernels(space, model, solver, ensemble, last);
  kernels->loader = loader;
  return kernels;
#else
  using Entry = Kernels*(const Space&, const Outline&, const Solver&, const Ensemble<Real>&, const Last&,
                         TableNumbers<Real>);
  codegen::GpuSource source = codegen::gpu_source(request);
  const EmittedCode& emitted = request.equations->emitted();
  const bool is_emitted = emitted.hash == source.hash && !request.purpose.reverse;
  auto* entry =
      reinterpret_cast<Entry*>(is_emitted ? const_cast<void*>(emitted.entry)
                                          : codegen::CachedModel(std::move(source.text)).load(waiting));
  struct Loader : ModelLoader {
    codegen::DeviceTables<Real> tables;
  };
  const auto loader = std::make_shared<Loader>();
  loader->tables = codegen::DeviceTables<Real>::of(space, *request.equations);
  std::unique_ptr<Kernels> kernels(
      entry(space, source.outline, solver, ensemble, last, loader->tables.numbers()));
  kernels->loader = loader;
  return kernels;
#endif
}

/// This is what lets a Plan take Equations as its model.
template <class Method, class Real>
std::unique_ptr<Kernels> make_kernels(const Space& space, const Equations& model, const Method& method,
                                      const Ensemble<Real>& ensemble, int team_size,
                                      const codegen::Waiting& waiting = {}) {
  const Solver& solver = method;
  check_ensemble(ensemble, model.layout());
  equations::require_suitable(model, solver.scheme, ensemble.layout.sensitivities);
  if (solver.linear) {
    std::string objection = objection_to(Trait::linear, solver, ensemble.layout);
    if (objection.empty()) objection = equations::objection_to_linear(model);
    if (!objection.empty()) throw InputError("solver.linear: " + objection);
  }
  const auto purpose = codegen::purpose_of(solver, ensemble.layout, std::is_same_v<Real, float>);
  return kernels_on_request({&model, purpose, ensemble.layout.sensitivity_inputs()}, space, solver, ensemble,
                            team_size, waiting);
}

/// And this lets gradient_plan take them.
template <class Real>
std::unique_ptr<Kernels> make_gradient_kernels(const Space& space, const Equations& model,
                                               const Solver& solver, const Ensemble<Real>& ensemble,
                                               const Gradient<Real>& gradient,
                                               const codegen::Waiting& waiting = {}) {
  check_gradient(ensemble, model.layout(), gradient);
  equations::require_suitable(model, solver.scheme, {});
  const passes::Purpose purpose{.reverse = true, .float32 = std::is_same_v<Real, float>};
  return kernels_on_request({&model, purpose}, space, solver, ensemble, gradient, waiting);
}

}  // namespace covey
