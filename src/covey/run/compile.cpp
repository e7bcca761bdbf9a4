#include "covey/run/compile.hpp"

#include "covey/equations/model_cache.hpp"
#include "covey/equations/model_source.hpp"

namespace covey {

std::string source_of(const RunSpec& spec) {
  const auto choice =
      equations::KernelChoice::of(spec.method, spec.layout, spec.precision == Precision::float32);
  return spec.equations ? equations::model_source(*spec.equations, choice)
                        : equations::builtin_source(spec.model, spec.layout, choice);
}

std::filesystem::path compile_equations(const RunSpec& spec, const equations::Waiting& waiting) {
  const equations::CachedModel model(source_of(spec));
  model.prepare(spec.ranks, waiting);
  return model.path();
}

}  // namespace covey
