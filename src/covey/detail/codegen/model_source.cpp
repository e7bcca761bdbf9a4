#include "covey/detail/codegen/model_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/limits.hpp"

namespace covey::codegen {
using namespace equations;
namespace {

/// The sum of `weight` over the operations of one evaluation of the right sides.
template <class Weight>
int weigh_derivative(const Graph& graph, const NodeIds& slopes, Weight weight) {
  int total = 0;
  for (const NodeId id : needed_for(graph, slopes, Reach::moving_nodes)) {
    const Node& node = graph[id];
    if (node.moves && node.operation != nullptr) total += weight(node);
  }
  return total;
}

std::string placeholder_names(std::size_t count) { return joined(Names(count, R"("")")); }

class Writer {
 public:
  Writer(const Equations& model, const Graph& graph, const ModelFunctions& functions,
         const KernelChoice& choice)
      : model_(model), functions_(functions), graph_(graph), float32_(choice.float32) {
    NodeIds results;
    const auto add = [&](const NodeIds& more) { results.insert(results.end(), more.begin(), more.end()); };
    for (const auto* group :
         {&functions_.slopes, &functions_.conditions, &functions_.helpers, &functions_.present_modes,
          &functions_.switch_times, &functions_.loadings, &functions_.pace})
      add(*group);
    for (const EventNodes& event : functions_.events) {
      add({event.time});
      add(event.after);
    }
    if (functions_.reductions_from != no_node) add({functions_.reductions_from});
    if (functions_.safe_share != no_node) add({functions_.safe_share});
    prepared_ = constants_for(graph_, results);
    std::ranges::copy_if(model.starts(), std::back_inserter(starts_),
                         [](NodeId id) { return id != no_node; });
  }

  std::string model() const {
    const std::size_t parameters = model_.layout().parameters.size();
    const bool uses_time =
        std::ranges::any_of(needed_for(graph_, functions_.slopes, Reach::moving_nodes),
                            [&](NodeId id) { return graph_[id].kind == Node::Kind::time; });
    std::string text = fmt::format(
        "struct Model {{\n"
        "  static constexpr auto states = covey::names({});\n"
        "  static constexpr auto parameters = covey::names({});\n"
        "  static constexpr int derivative_cost = {};\n"
        "  static constexpr int tape_links = {};\n"
        "  static constexpr int algebraic = {}, processes = {}, step_inputs = {}, loading_rows = {};\n"
        "  static constexpr bool has_hazards = {};\n",
        placeholder_names(model_.slopes().size()), placeholder_names(parameters),
        weigh_derivative(graph_, functions_.slopes, [](const Node& node) { return node.operation->cost; }),
        tape_links(), functions_.algebraic, functions_.processes, functions_.step_inputs.size(),
        functions_.loadings.size(), functions_.safe_share != no_node);
    text += numbers();
    NodeIds constants = functions_.held_inputs();
    constants.insert(constants.end(), prepared_.begin(), prepared_.end());
    text += function("prepare", fmt::format("const covey::Vec<T, {}>& p", parameters), constants, true);
    text += function("derivative", uses_time ? at_point() : at_state(), functions_.slopes, false);
    if (!functions_.conditions.empty())
      text += function("conditions", at_point(), functions_.conditions, false);
    if (!functions_.loadings.empty()) text += function("loadings", at_point(), functions_.loadings, false);
    if (!functions_.pace.empty()) text += function("pace", at_point(), functions_.pace, false);
    text += stops() + events() + switches() + helpers() + safe_share();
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
    return std::max(of_prepare, weigh_derivative(graph_, functions_.slopes,
                                                 [](const Node& node) { return node.operation->arity(); }));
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

  std::string of_constants() const {
    return fmt::format("const covey::Vec<T, {}>& c", functions_.held_inputs().size() + prepared_.size());
  }
  std::string at_state() const {
    return fmt::format("const covey::Vec<T, {}>& y, {}", model_.slopes().size(), of_constants());
  }
  std::string at_point() const { return "const T& t, " + at_state(); }

  std::string numbers() const {
    if (graph_.numbers().empty()) return "";
    Names each;
    for (const double number : graph_.numbers()) each.push_back(literal(number));
    return fmt::format(
        "  KOKKOS_FUNCTION static const double* numbers() {{\n"
        "    static constexpr double all[]{{{}}};\n    return all;\n  }}\n",
        joined(each));
  }

  static std::string form_text(Form form) { return fmt::format("covey::Form({})", static_cast<int>(form)); }

  std::string condition_text(int number) const {
    const Watch& watch = functions_.watches.conditions[number];
    return fmt::format(R"(covey::Stop{{"", covey::Trigger({}), {}}})", static_cast<int>(watch.trigger),
                       form_text(watch.form));
  }

  std::string stops() const {
    Names each;
    for (int k = 0; k < std::ssize(model_.stops()); ++k) each.push_back(condition_text(k));
    return each.empty() ? ""
                        : fmt::format("  static constexpr auto stops = covey::stops({});\n", joined(each));
  }

  std::string events() const {
    if (functions_.events.empty()) return "";
    std::string text;
    std::string times;
    std::string assignments;
    Names each;
    auto condition = static_cast<int>(model_.stops().size());
    for (std::size_t k = 0; k < functions_.events.size(); ++k) {
      const bool is_scheduled = model_.layout().events[k].is_scheduled;
      each.push_back(is_scheduled ? R"(covey::scheduled(""))"
                                  : "covey::event(" + condition_text(condition++) + ")");
      // The layout has the count. This only gives the tangents a place for the time of the stop.
      if (model_.layout().events[k].stop_after > 0) each.back() += ".stop_after(1)";
      text += function(fmt::format("time{}", k), "const T& n, " + of_constants(), {functions_.events[k].time},
                       false);
      text +=
          function(fmt::format("after{}", k), "const T& n, " + at_point(), functions_.events[k].after, false);
      times += fmt::format("event == {0} ? time{0}(n, c)[0] : ", k);
      assignments += fmt::format("event == {0} ? after{0}(n, t, y, c) : ", k);
    }
    return text +
           fmt::format(
               "  static constexpr auto events = covey::events({});\n"
               "  template <class T>\n  KOKKOS_FUNCTION static T event_time(int event, const T& n, {}) {{\n"
               "    return {}n;\n  }}\n"
               "  template <class T>\n  KOKKOS_FUNCTION static covey::Vec<T, {}> after_event(int event, "
               "const T& t, "
               "const T& n, {}) {{\n    return {}y;\n  }}\n",
               joined(each), of_constants(), times, model_.slopes().size(), at_state(), assignments);
  }

  std::string switches() const {
    if (functions_.modes.empty()) return "";
    Names watches;
    for (const Watch& watch :
         std::span(functions_.watches.conditions).subspan(model_.layout().first_switch()))
      watches.push_back(fmt::format("covey::Watch{{covey::Trigger::when, {}, {}, {}, covey::Sliding({})}}",
                                    form_text(watch.form), watch.first_mode, watch.end_mode,
                                    static_cast<int>(watch.sliding)));
    return fmt::format(
               "  static constexpr int modes = {};\n  static constexpr std::array<covey::Watch, {}> "
               "switches{{{}}};\n",
               functions_.modes.size(), watches.size(), joined(watches)) +
           function("present_modes", at_point(), functions_.present_modes, false) +
           function("switch_times", at_state(), functions_.switch_times, false);
  }

  std::string safe_share() const {
    if (functions_.safe_share == no_node) return "";
    std::string arguments = fmt::format("{}, const covey::Vec<T, {}>& times", at_point(), int{probe_count});
    for (int probe = 0; probe < probe_count; ++probe)
      arguments += fmt::format(", const covey::Vec<T, {}>& y{}", model_.slopes().size(), probe);
    return function("safe_share", arguments, {functions_.safe_share}, false);
  }

  /// An argument is among the probes, or else an event's position.
  std::string argument(const Node& node) const {
    const int position = functions_.probes.empty() ? -1 : node.index - graph_[functions_.probes[0]].index;
    if (position < 0) return "n";
    if (position < probe_count) return fmt::format("times[{}]", position);
    const std::div_t place = std::div(position - probe_count, static_cast<int>(model_.slopes().size()));
    return fmt::format("y{}[{}]", place.quot, place.rem);
  }

  std::string helpers() const {
    if (functions_.helpers.empty()) return "";
    Names forms;
    for (const Form form : functions_.watches.helpers) forms.push_back(form_text(form));
    std::string text = fmt::format(
        "  static constexpr auto helpers = covey::names({});\n"
        "  static constexpr std::array<covey::Form, {}> helper_forms{{{}}};\n",
        placeholder_names(forms.size()), forms.size(), joined(forms));
    text += function("helper_values", at_point(), functions_.helpers, false);
    if (functions_.reductions_from == no_node) return text;
    return text + function("from", of_constants(), {functions_.reductions_from}, false) +
           fmt::format(
               "  template <class T>\n  KOKKOS_FUNCTION static T reductions_from({}) {{ return from(c)[0]; "
               "}}\n",
               of_constants());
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
      std::string value =
          is_prepared
              ? fmt::format("c[{}]", std::ssize(functions_.held_inputs()) + (slot - prepared_.begin()))
              : code(graph_[id]);
      if (prepares && graph_[id].kind == Node::Kind::mode) value = "T(0)";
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
        return argument(node);
      case Node::Kind::mode:
        return fmt::format("c[{}]", node.index);
      case Node::Kind::noise:
        throw std::logic_error("covey: a function has noise left in it");
      case Node::Kind::operation:
        break;
    }
    const auto operand = [&](std::size_t k) { return fmt::format("n{}", node.operand_slots.at(k)); };
    const auto whole = [&](std::size_t k) {
      return static_cast<int>(graph_[node.operand_slots.at(k)].value);
    };
    if (node.is("table entry"))
      return fmt::format("covey::table_entry(numbers(), {}, {}, {})", graph_.numbers().size(), operand(0),
                         whole(1));
    if (node.reads_table())
      return fmt::format("covey::table_row(numbers(), {}, {}, {})", operand(0), whole(1), whole(2));
    return fmt::format(fmt::runtime(node.operation->code), operand(0), operand(1), operand(2));
  }

  std::string literal(double exact) const {
    const double value = float32_ ? static_cast<float>(exact) : exact;
    if (std::isnan(value)) return "NAN";
    if (std::isinf(value)) return value > 0 ? "INFINITY" : "-INFINITY";
    return fmt::format("{:.16e}", value);
  }

  const Equations& model_;
  const ModelFunctions& functions_;
  const Graph& graph_;
  bool float32_;
  NodeIds prepared_;  ///< what `prepare` returns after the modes, in order
  NodeIds starts_;    ///< of the states that have one
};

/// `declaration` makes `Model` the model's type.
std::string with_kernels(const std::string& declaration, bool watches_steps, const KernelChoice& choice) {
  const std::string real = choice.float32 ? "float" : "double";
  std::string header = "detail/kernels/model_kernels";
  std::string maker =
      needs_jacobian(choice.scheme) ? "make_stepwise_kernels<true>" : "make_stepwise_kernels<false>";
  if (choice.scheme == Scheme::rk4 && !choice.saves_times && !watches_steps) maker = "make_fixed_kernels";
  if (choice.linear) {
    header = "kernels/linear_kernels";
    maker = "make_linear_kernels";
  }
  if (choice.reverse) {
    header = "detail/kernels/reverse/reverse_kernels";
    maker = "reverse::make_reverse_kernels";
  }
  return fmt::format(
      "#include \"covey/detail/kernels/derived_starts.hpp\"\n#include \"covey/{}.hpp\"\n{}\n{}\n"
      "extern \"C\" covey::Kernels* {}(const covey::Space& space, const covey::Solver& solver,\n"
      "    const covey::Ensemble<{}>& ensemble, const {}& last) {{\n"
      "  const auto make = [&](const auto& model) {{ return covey::{}(space, model, solver, ensemble, last); "
      "}};\n"
      "  return covey::with_derived_starts<Model>({}, space, ensemble).release();\n"
      "}}\n",
      header, choice.directions > 0 ? "#include \"covey/detail/kernels/tangent_kernels.hpp\"\n" : "",
      declaration, entry_point, real, choice.reverse ? "covey::Gradient<" + real + ">" : "int", maker,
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
  return model_source(model, model.graph(), model.functions(facts_of(choice.scheme).is_adaptive), choice);
}

std::string model_source(const Equations& model, const Graph& graph, const ModelFunctions& functions,
                         const KernelChoice& choice) {
  const std::size_t states = model.layout().states.size();
  check_size("states", states, limits::states_in_cpp);
  check_size("parameters", model.layout().parameters.size(), limits::states_in_cpp);
  check_size("sensitivities", states * choice.directions, limits::sensitivities_in_cpp);
  check_size("operations", weigh_derivative(graph, functions.slopes, [](const Node& /*node*/) { return 1; }),
             limits::operations_in_cpp);
  const Writer writer(model, graph, functions, choice);
  if (choice.reverse && writer.tape_links() > limits::tape_links) {
    throw InputError(fmt::format("the equations have {} operands, beyond a gradient's limit of {}",
                                 writer.tape_links(), limits::tape_links));
  }
  return with_kernels("namespace {\n" + writer.model() + "}\n", model.layout().watches_steps(), choice);
}

std::string builtin_source(const std::string& name, const Layout& layout, const KernelChoice& choice) {
  std::string type = name;
  type.at(0) = static_cast<char>(std::toupper(type.at(0)));
  return with_kernels(
      fmt::format("#include \"covey/detail/models/{}.hpp\"\n\nusing Model = covey::{};\n", name, type),
      layout.watches_steps(), choice);
}

int derivative_instructions(const Equations& model) {
  return weigh_derivative(model.graph(), model.slopes(), [](const Node& node) {
    return node.is("+") || node.is("-") || node.is("*") || node.is("fma") ? 1 : 0;
  });
}

int derivative_additions(const Equations& model) {
  return weigh_derivative(model.graph(), model.slopes(),
                          [](const Node& node) { return node.is("+") || node.is("-") ? 1 : 0; });
}

}  // namespace covey::codegen
