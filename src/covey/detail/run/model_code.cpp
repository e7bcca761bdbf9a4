#include "covey/detail/run/model_code.hpp"

#include "covey/detail/deck/compiled_code.hpp"
#include "covey/detail/run/compile.hpp"

namespace covey {
namespace {

template <class Real>
const CompiledCode::In<Real>& code_of(const CppModel& model) {
  return std::get<CompiledCode::In<Real>>(model.code->by_precision);
}

}  // namespace

template <class Real>
std::unique_ptr<Kernels> kernels_for(const Space& space, const RunSpec& spec, const Ensemble<Real>& ensemble,
                                     const LoopOptions& loop, const codegen::Waiting& waiting) {
  if (spec.needs_compiler())
    return kernels_on_request(request_of(spec, loop.variant), space, spec.method, ensemble, loop.team_size,
                              waiting);
  return code_of<Real>(*spec.cpp_model).make_kernels(space, spec.method, ensemble, loop.team_size);
}

template <class Real>
void draw_inputs(const Space& space, const RunSpec& spec, const Ensemble<Real>& ensemble,
                 const Values& values, bool only_states) {
  draw_values(space, ensemble, values, spec.sampling, only_states);
  if (spec.cpp_model) code_of<Real>(*spec.cpp_model).derive_states(space, ensemble);
}

template std::unique_ptr<Kernels> kernels_for(const Space&, const RunSpec&, const Ensemble<double>&,
                                              const LoopOptions&, const codegen::Waiting&);
template std::unique_ptr<Kernels> kernels_for(const Space&, const RunSpec&, const Ensemble<float>&,
                                              const LoopOptions&, const codegen::Waiting&);
template void draw_inputs(const Space&, const RunSpec&, const Ensemble<double>&, const Values&, bool);
template void draw_inputs(const Space&, const RunSpec&, const Ensemble<float>&, const Values&, bool);

}  // namespace covey
