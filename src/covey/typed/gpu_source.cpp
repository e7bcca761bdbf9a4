#include "covey/typed/gpu_source.hpp"

#include "covey/base/error.hpp"
#include "covey/passes/increments.hpp"

namespace covey::typed {

std::string gpu_source(const Request& request, const Layout& layout) {
  const Scheme scheme = request.choice.scheme;
  if (request.equations == nullptr) {
    if (takes_increments(scheme))
      throw InputError("on a GPU, " + std::string(name_of(scheme)) + " needs the model as model.equations");
    return equations::builtin_source(request.builtin, layout, request.choice);
  }
  equations::Graph graph = request.equations->graph();
  equations::ModelFunctions functions = request.equations->functions(facts_of(scheme).is_adaptive);
  passes::use_increments(graph, functions, scheme);
  return equations::model_source(*request.equations, graph, functions, request.choice);
}

}  // namespace covey::typed
