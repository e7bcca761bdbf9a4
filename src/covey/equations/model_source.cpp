#include "covey/equations/model_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "covey/base/error.hpp"
#include "covey/base/limits.hpp"

namespace covey::equations {
namespace {

/// The sum of `weight` over the operations of one evaluation of the right sides.
template <class Weight>
int weigh_derivative(const Equations& model, Weight weight) {
  int total = 0;
  for (const NodeId id : needed_for(model.graph(), model.slopes(), Reach::moving_nodes)) {
    const Node& node = model.graph()[id];
    if (node.moves && node.operation != nullptr) total += weight(node);
  }
  return total;
}

std::string placeholder_names(std::size_t count) { return joined(Names(count, R"("")")); }

class Writer {
 public:
  Writer(const Equations& model, bool float32) : model_(model), graph_(model.graph()), float32_(float32) {
    NodeIds results = model.slopes();
    results.insert(results.end(), model.conditions().begin(), model.conditions().end());
    prepared_ = constants_for(graph_, results);
    std::ranges::copy_if(model.starts(), std::back_inserter(starts_),
                         [](NodeId id) { return id != no_node; });
  }

  std::string model() const {
    const std::size_t states = model_.slopes().size();
    const std::size_t parameters = model_.layout().parameters.size();
    const std::string rest =
        fmt::format("const covey::Vec<T, {}>& y, const covey::Vec<T, {}>& c", states, prepared_.size());
    const bool uses_time =
        std::ranges::any_of(needed_for(graph_, model_.slopes(), Reach::moving_nodes),
                            [&](NodeId id) { return graph_[id].kind == Node::Kind::time; });
    std::string text = fmt::format(
        "struct Model {{\n"
        "  static constexpr auto states = covey::names({});\n"
        "  static constexpr auto parameters = covey::names({});\n"
        "  static constexpr int derivative_cost = {};\n"
        "  static constexpr int tape_links = {};\n",
        placeholder_names(states), placeholder_names(parameters),
        weigh_derivative(model_, [](const Node& node) { return node.operation->cost; }), tape_links());
    text += function("prepare", fmt::format("const covey::Vec<T, {}>& p", parameters), prepared_, true);
    text += function("derivative", (uses_time ? "const T& t, " : "") + rest, model_.slopes(), false);
    if (!model_.stops().empty()) {
      text += fmt::format("  static constexpr auto stops = covey::stops({});\n", joined(stops()));
      text += function("conditions", "const T& t, " + rest, model_.conditions(), false);
    }
    if (!starts_.empty()) text += initial_state();
    return text + "};\n";
  }

  int tape_links() const {
    int of_prepare = 1;
    NodeIds once_a_sample = prepared_;
    once_a_sample.insert(once_a_sample.end(), starts_.begin(), starts_.end());
    for (const NodeId id : needed_for(graph_, once_a_sample, Reach::all_nodes)) {
      if (graph_[id].operation != nullptr) of_prepare += graph_[id].operation->arity();
    }
    return std::max(of_prepare,
                    weigh_derivative(model_, [](const Node& node) { return node.operation->arity(); }));
  }

 private:
  /// It is 0 for a state whose start is given.
  std::string initial_state() const {
    const std::string arguments =
        fmt::format("const covey::Vec<T, {}>& p", model_.layout().parameters.size());
    Names values;
    Names derived;
    for (const NodeId id : model_.starts()) {
      values.push_back(id == no_node ? "T(0)" : fmt::format("starts[{}]", derived.size()));
      if (id != no_node) derived.push_back(std::to_string(values.size() - 1));
    }
    return function("starts_from", arguments, starts_, true) +
           fmt::format(
               "  using Derived = std::integer_sequence<int, {}>;\n"
               "  template <class T>\n  KOKKOS_FUNCTION static covey::Vec<T, {}> initial_state({}) {{\n"
               "    const auto starts = starts_from(p);\n    return {{{}}};\n  }}\n",
               joined(derived), values.size(), arguments, joined(values));
  }

  Names stops() const {
    Names each;
    for (const StopText& stop : model_.stops())
      each.push_back(fmt::format(R"(covey::Stop{{"", covey::Trigger({})}})", static_cast<int>(stop.trigger)));
    return each;
  }

  std::string function(std::string_view name, const std::string& arguments, const NodeIds& results,
                       bool prepares) const {
    // Beyond this a call costs little, and a copy in each stage of each kernel would take long to compile.
    constexpr std::size_t most_inlined = 48;
    const NodeIds ids = needed_for(graph_, results, prepares ? Reach::all_nodes : Reach::moving_nodes);
    std::string text = fmt::format("  template <class T>\n  {} static covey::Vec<T, {}> {}({}) {{\n",
                                   ids.size() > most_inlined ? "COVEY_CALLED_FUNCTION" : "KOKKOS_FUNCTION",
                                   results.size(), name, arguments);
    for (const NodeId id : ids) {
      const auto slot = std::ranges::lower_bound(prepared_, id);
      const bool is_prepared = !prepares && slot != prepared_.end() && *slot == id;
      const std::string value =
          is_prepared ? fmt::format("c[{}]", slot - prepared_.begin()) : code(graph_[id]);
      // A boolean is a number while it waits among the constants.
      const bool is_waiting_truth =
          graph_[id].is_truth && (is_prepared || graph_[id].kind == Node::Kind::constant);
      text += fmt::format("    const auto& n{} = {}{};\n", id, value, is_waiting_truth ? " != T(0)" : "");
    }
    Names values;
    for (const NodeId id : results)
      values.push_back(graph_[id].is_truth ? fmt::format("covey::holds<T>(n{})", id)
                                           : fmt::format("n{}", id));
    return text + fmt::format("    return {{{}}};\n  }}\n", joined(values));
  }

  std::string code(const Node& node) const {
    switch (node.kind) {
      case Node::Kind::constant:
        return fmt::format("T({})", literal(node.value));
      case Node::Kind::parameter:
        return fmt::format("p[{}]", node.index);
      case Node::Kind::state:
        return fmt::format("y[{}]", node.index);
      case Node::Kind::time:
        return "t";
      case Node::Kind::argument:
        throw std::logic_error("covey: equations have no further arguments");
      case Node::Kind::operation:
        break;
    }
    const auto operand = [&](std::size_t k) { return fmt::format("n{}", node.operand_slots.at(k)); };
    return fmt::format(fmt::runtime(node.operation->code), operand(0), operand(1), operand(2));
  }

  std::string literal(double exact) const {
    const double value = float32_ ? static_cast<float>(exact) : exact;
    if (std::isnan(value)) return "NAN";
    if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
    return fmt::format("{:.16e}", value);
  }

  const Equations& model_;
  const Graph& graph_;
  bool float32_;
  NodeIds prepared_;  ///< what `prepare` returns, in order
  NodeIds starts_;    ///< of the states that have one
};

/// `declaration` makes `Model` the model's type.
std::string with_kernels(const std::string& declaration, bool has_stops, const KernelChoice& choice) {
  const std::string real = choice.float32 ? "float" : "double";
  std::string header = "model_kernels";
  std::string maker =
      needs_jacobian(choice.scheme) ? "make_stepwise_kernels<true>" : "make_stepwise_kernels<false>";
  if (choice.scheme == Scheme::rk4 && !choice.saves_times && !has_stops) maker = "make_fixed_kernels";
  if (choice.linear) {
    header = "linear_kernels";
    maker = "make_linear_kernels";
  }
  if (choice.reverse) {
    header = "reverse/reverse_kernels";
    maker = "reverse::make_reverse_kernels";
  }
  return fmt::format(
      "#include \"covey/kernels/derived_starts.hpp\"\n#include \"covey/kernels/{}.hpp\"\n{}\n{}\n"
      "extern \"C\" covey::Kernels* {}(const covey::Space& space, const covey::Solver& solver,\n"
      "    const covey::Ensemble<{}>& ensemble, const {}& last) {{\n"
      "  const auto make = [&](const auto& model) {{ return covey::{}(space, model, solver, ensemble, last); "
      "}};\n"
      "  return covey::with_derived_starts<Model>({}, space, ensemble).release();\n"
      "}}\n",
      header, choice.directions > 0 ? "#include \"covey/kernels/tangent_kernels.hpp\"\n" : "", declaration,
      entry_point, real, choice.reverse ? "covey::Gradient<" + real + ">" : "int", maker,
      choice.directions > 0 ? fmt::format("covey::make_tangent_kernels<{}>(space, Model{{}}, ensemble, make)",
                                          choice.directions)
                            : "make(Model{})");
}

void check_size(std::string_view what, std::size_t count, std::size_t limit) {
  if (count <= limit) return;
  throw InputError(fmt::format(
      "the equations have {} {}, beyond a GPU's limit of {}; a CPU's build takes more", count, what, limit));
}

}  // namespace

std::string model_source(const Equations& model, const KernelChoice& choice) {
  const std::size_t states = model.layout().states.size();
  check_size("states", states, limits::states_in_cpp);
  check_size("parameters", model.layout().parameters.size(), limits::states_in_cpp);
  check_size("sensitivities", states * choice.directions, limits::sensitivities_in_cpp);
  check_size("operations", weigh_derivative(model, [](const Node& /*node*/) { return 1; }),
             limits::operations_in_cpp);
  const Writer writer(model, choice.float32);
  if (choice.reverse && writer.tape_links() > limits::tape_links) {
    throw InputError(fmt::format("the equations have {} operands, beyond a gradient's limit of {}",
                                 writer.tape_links(), limits::tape_links));
  }
  return with_kernels("namespace {\n" + writer.model() + "}\n", !model.stops().empty(), choice);
}

std::string builtin_source(const std::string& name, const Layout& layout, const KernelChoice& choice) {
  std::string type = name;
  type.at(0) = static_cast<char>(std::toupper(type.at(0)));
  return with_kernels(
      fmt::format("#include \"covey/models/{}.hpp\"\n\nusing Model = covey::{};\n", name, type),
      !layout.stops.empty(), choice);
}

int derivative_instructions(const Equations& model) {
  return weigh_derivative(model, [](const Node& node) {
    return node.is("+") || node.is("-") || node.is("*") || node.is("fma") ? 1 : 0;
  });
}

int derivative_additions(const Equations& model) {
  return weigh_derivative(model, [](const Node& node) { return node.is("+") || node.is("-") ? 1 : 0; });
}

}  // namespace covey::equations
