#include "covey/detail/run/compile.hpp"

#include "covey/detail/base/error.hpp"
#include "covey/detail/codegen/compile_mode.hpp"
#include "covey/detail/codegen/gpu_source.hpp"
#include "library_facts.hpp"

namespace covey {

codegen::CachedModel cached_model_of(const RunSpec& spec) {
#if COVEY_HAS_INTERPRETER
  return codegen::cached_model(request_of(spec, spec.loop.variant), spec.loop.variant == Variant::plain);
#else
  return codegen::CachedModel(source_of(spec));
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

std::filesystem::path compile_equations(const RunSpec& spec, const codegen::Waiting& waiting) {
  const codegen::CachedModel model = cached_model_of(spec);
  model.prepare(spec.ranks, waiting);
  return model.path();
}

void compile_before_run(const RunSpec& spec, const codegen::Waiting& waiting) {
  const codegen::CompileMode mode = codegen::compile_mode();
  if (!spec.needs_compiler()) return;
#if COVEY_HAS_INTERPRETER
  if (!spec.ranks.any(mode == codegen::CompileMode::always)) return;
  // A rank that is left without the code finds that out again when it makes its plan, and warns.
  std::optional<codegen::CachedModel> model;
  spec.ranks.on_all([&] {
    try {
      model = cached_model_of(spec);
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
  const codegen::CachedModel model = cached_model_of(spec);
  if (spec.ranks.any(mode == codegen::CompileMode::never && spec.ranks.is_root() && !model.is_ready()))
    throw InputError(
        "COVEY_COMPILE is never, but a GPU cannot interpret equations, and these are not in the cache");
  model.prepare(spec.ranks, waiting);
#endif
}

}  // namespace covey
