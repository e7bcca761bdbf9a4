#include "covey/detail/codegen/request.hpp"

#include <algorithm>

#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/passes/adjoint.hpp"

namespace covey::codegen {

ModelPrograms programs_for(const Request& request) {
  const passes::Purpose& purpose = request.purpose;
  passes::ModelGraph model = passes::graph_of(*request.equations, purpose.scheme, purpose.float32);
  passes::add_tangents(model, request.sensitivity_inputs);
  if (request.adjoint_parameters)
    model = passes::adjoint_of(std::move(model), dense_rows_of(purpose.scheme), *request.adjoint_parameters);
  passes::FunctionGraphs graphs = passes::functions_of(std::move(model), purpose);
  Programs programs(graphs.functions.size());
  std::ranges::transform(graphs.functions, programs.begin(), [&](const passes::FunctionGraph& function) {
    return program_of(graphs.graph, function);
  });
  return {std::move(graphs.shape), std::move(programs)};
}

}  // namespace covey::codegen
