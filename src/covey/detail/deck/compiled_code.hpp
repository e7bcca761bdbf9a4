#pragma once

#include <functional>
#include <tuple>

#include "covey/detail/codegen/cpp_kernels.hpp"
#include "covey/detail/deck/cpp_model.hpp"
#include "covey/detail/equations/operation_counts.hpp"
#include "covey/detail/sampling/sampling.hpp"

namespace covey {

/// The two things for which a run needs a C++ model's own code, in each precision.
struct CompiledCode {
  template <class Real>
  struct In {
    std::function<std::unique_ptr<Kernels>(const Space&, const Solver&, const Ensemble<Real>&, int team_size)>
        make_kernels;
    void (*derive_states)(const Space&, const Ensemble<Real>&);
  };

  template <bool HasKernels, class Real, class M>
  static In<Real> of([[maybe_unused]] const M& model) {
    In<Real> code{{}, covey::derive_states<M, Real>};
    if constexpr (HasKernels) {
      code.make_kernels = [model](const Space& space, const Solver& method, const Ensemble<Real>& ensemble,
                                  int team_size) {
        return covey::make_kernels(space, model, method, ensemble, team_size);
      };
    }
    return code;
  }

  std::tuple<In<double>, In<float>> by_precision;
};

template <bool HasKernels, class M>
std::shared_ptr<const CppModel> cpp_model_of(const M& model, std::string name) {
  const CompiledCode code{
      {CompiledCode::of<HasKernels, double>(model), CompiledCode::of<HasKernels, float>(model)}};
  CppModel whole{
      std::move(name), equations_of(model), 0, 0, HasKernels, std::make_shared<CompiledCode>(code)};
  whole.derivative_instructions = equations::derivative_instructions(whole.recording);
  if constexpr (requires { M::derivative_instructions; })
    whole.derivative_instructions = M::derivative_instructions;
  if constexpr (requires { M::derivative_additions; }) whole.derivative_additions = M::derivative_additions;
  return std::make_shared<const CppModel>(std::move(whole));
}

}  // namespace covey
