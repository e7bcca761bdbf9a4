#include "covey/detail/run/compile.hpp"

#include "covey/detail/base/error.hpp"
#include "covey/detail/codegen/compile_mode.hpp"
#include "covey/detail/codegen/gpu_source.hpp"
#include "library_facts.hpp"

namespace covey {

codegen::CachedModel cached_model_of(const codegen::Request& request, [[maybe_unused]] Variant variant) {
#if COVEY_HAS_INTERPRETER
  return codegen::cached_model(request, variant == Variant::plain && !request.adjoint_parameters);
#else
  return codegen::CachedModel(codegen::gpu_source(request).text);
#endif
}

codegen::Request request_of(const RunSpec& spec, Variant variant) {
  passes::Purpose purpose = codegen::purpose_of(spec.method, spec.layout, spec.is_float32());
  purpose.has_every_loop =
      variant == Variant::plain || variant == Variant::graph || variant == Variant::graph_while;
  return {&spec.arithmetic(), purpose, spec.layout.sensitivity_inputs()};
}

std::string source_of(const RunSpec& spec) {
  return codegen::gpu_source(request_of(spec, spec.loop.variant)).text;
}

void compile_before_run(const RunSpec& spec, const codegen::Request& request,
                        const codegen::Waiting& waiting) {
  const codegen::CompileMode mode = codegen::compile_mode();
#if COVEY_HAS_INTERPRETER
  if (!spec.ranks.any(mode == codegen::CompileMode::always)) return;
  // A rank that is left without the code finds that out again when it makes its plan, and warns.
  std::optional<codegen::CachedModel> model;
  spec.ranks.on_all([&] {
    try {
      model = cached_model_of(request, spec.loop.variant);
      if (spec.ranks.is_root()) model->prepare(waiting);
    } catch (const codegen::CacheIsUnavailable&) {
      model.reset();
    } catch (const codegen::CompilerError&) {
      model.reset();
    } catch (const std::system_error&) {
      model.reset();
    }
  });
  if (!spec.ranks.any(!model) && model) model->share(spec.ranks);
#else
  const codegen::CachedModel model = cached_model_of(request, spec.loop.variant);
  if (spec.ranks.any(mode == codegen::CompileMode::never && spec.ranks.is_root() && !model.is_ready()))
    throw InputError(
        "COVEY_COMPILE is never, but a GPU cannot interpret equations, and these are not in the cache");
  model.prepare(spec.ranks, waiting);
#endif
}

}  // namespace covey
