#include "covey/detail/passes/adjoint.hpp"

#include <algorithm>

#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/models/adjoint_inputs.hpp"
#include "covey/detail/passes/reverse_mode.hpp"

namespace covey::passes {
namespace {

class AdjointWriter {
 public:
  AdjointWriter(ModelGraph& model, int dense_rows, const std::vector<int>& parameters)
      : model_(model), inputs_{model.features(), model.states(), dense_rows}, differentiated_(states_) {
    for (const int parameter : parameters)
      differentiated_.push_back(graph_.input(Node::Kind::parameter, parameter));
  }

  NodeIds rows() const { return rows_; }

  /// The weights change against the pull of the derivatives.
  NodeIds derivatives() {
    const NodeIds weights = graph_.new_arguments(inputs_.states);
    const Row pull = pull_back(graph_, model_.derivatives, traced(graph_, weights), differentiated_,
                               Row(differentiated_.size()), Reach::all_nodes);
    const Traced since_start(graph_, model_.time());
    const Row path = values(inputs_.path(), inputs_.point());
    const Traced share = since_start * value(inputs_.per_step());
    Row arguments{value(inputs_.step_start()) + since_start};
    for (int k = 0; k < inputs_.states; ++k)
      arguments.push_back(
          interpolated(path[k], &path[inputs_.states + k], inputs_.dense_rows, inputs_.states, share));
    for (const NodeId weight : states_) arguments.push_back(-Traced(graph_, weight));
    const Subgraph along_path(graph_, concatenated(concatenated({model_.time()}, states_), weights),
                              nodes_of(graph_, pull));
    return nodes_of(graph_, along_path(arguments));
  }

  NodeIds pulled_back_at_point() {
    const Row weights = values(inputs_.first_weight(), inputs_.count());
    Row results = traced(graph_, model_.conditions);
    for (const equations::EventNodes& event : model_.events) results.emplace_back(graph_, event.time);
    results = concatenated(std::move(results), after_event(model_, value(inputs_.event()), 0,
                                                           static_cast<int>(model_.events.size())));
    results = concatenated(std::move(results), traced(graph_, model_.helpers));
    for (const NodeId start : model_.starts) results.push_back(start != no_node ? Traced(graph_, start) : 0);
    // One that has no weight may be infinitely steep here.
    for (std::size_t k = 0; k < results.size(); ++k) results[k] = select(weights[k] == 0, 0, results[k]);

    const NodeIds by = concatenated(differentiated_, {model_.time()});
    const Row gradient =
        pull_back(graph_, nodes_of(graph_, results), weights, by, Row(by.size()), Reach::all_nodes);
    NodeIds places = states_;
    Row arguments = values(inputs_.point(), inputs_.event());
    for (const equations::EventNodes& event : model_.events) {
      places.push_back(event.position);
      arguments.push_back(value(inputs_.position()));
    }
    return nodes_of(graph_, Subgraph(graph_, places, nodes_of(graph_, gradient))(arguments));
  }

 private:
  Traced value(int row) const { return {graph_, rows_[row]}; }
  Row values(int first, int end) const {
    return traced(graph_, {rows_.begin() + first, rows_.begin() + end});
  }

  ModelGraph& model_;
  Graph& graph_ = model_.graph;
  AdjointInputs inputs_;
  NodeIds states_ = model_.state_inputs();
  NodeIds rows_ = inputs_of(graph_, Node::Kind::mode, inputs_.count());
  NodeIds differentiated_;
};

}  // namespace

ModelGraph adjoint_of(ModelGraph model, int dense_rows, const std::vector<int>& parameters) {
  AdjointWriter writer(model, dense_rows, parameters);
  equations::ModelFunctions functions;
  functions.derivatives = writer.derivatives();
  functions.helpers = writer.pulled_back_at_point();
  functions.modes = writer.rows();
  functions.starts.assign(functions.derivatives.size(), no_node);
  return {std::move(functions), std::move(model.graph), model.parameters};
}

}  // namespace covey::passes
