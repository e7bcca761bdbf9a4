#include "covey/detail/run/model_code.hpp"

#include "covey/detail/codegen/typed_kernels.hpp"
#include "covey/detail/kernels/make_kernels.hpp"
#include "covey/detail/models/builtin.hpp"
#include "covey/detail/run/compile.hpp"
#include "covey/detail/sampling/sampling.hpp"
#include "library_facts.hpp"

namespace covey {

template <class Real>
std::unique_ptr<Kernels> kernels_for(const Space& space, const RunSpec& spec, const Ensemble<Real>& ensemble,
                                     int team_size, const codegen::Waiting& waiting) {
  if (spec.needs_compiler())
    return kernels_on_request(request_of(spec), space, spec.method, ensemble, team_size, waiting);
  std::unique_ptr<Kernels> kernels;
#if COVEY_HAS_BUILTIN_KERNELS
  for_each_builtin_model([&](std::string_view name, const auto& model) {
    if (name == spec.model) kernels = make_kernels(space, model, spec.method, ensemble, team_size);
  });
#endif
  return kernels;
}

template <class Real>
void draw_inputs(const Space& space, const RunSpec& spec, const Ensemble<Real>& ensemble,
                 const Values& values, bool only_states) {
  draw_values(space, ensemble, values, spec.sampling, only_states);
  for_each_builtin_model([&](std::string_view name, auto model) {
    if (name == spec.model) derive_states<decltype(model)>(space, ensemble);
  });
}

template std::unique_ptr<Kernels> kernels_for(const Space&, const RunSpec&, const Ensemble<double>&, int,
                                              const codegen::Waiting&);
template std::unique_ptr<Kernels> kernels_for(const Space&, const RunSpec&, const Ensemble<float>&, int,
                                              const codegen::Waiting&);
template void draw_inputs(const Space&, const RunSpec&, const Ensemble<double>&, const Values&, bool);
template void draw_inputs(const Space&, const RunSpec&, const Ensemble<float>&, const Values&, bool);

}  // namespace covey
