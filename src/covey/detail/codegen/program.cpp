#include "covey/detail/codegen/program.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "covey/detail/base/interruption.hpp"
#include "covey/detail/codegen/printer.hpp"

namespace covey::codegen {
namespace {

using equations::Graph;
using equations::no_node;
using equations::Node;
using equations::NodeId;
using equations::NodeIds;

Place place_at(std::size_t group, std::size_t row) {
  return {static_cast<std::uint32_t>(group), static_cast<std::uint32_t>(row)};
}

Instruction instruction_for(const equations::Operation& operation) {
  using enum Opcode;
  static const std::map<std::string_view, Opcode> opcodes{{"+", add},
                                                          {"-", subtract},
                                                          {"*", multiply},
                                                          {"/", divide},
                                                          {"fma", fma},
                                                          {"negative", negative},
                                                          {"abs", abs},
                                                          {"sqrt", sqrt},
                                                          {"min", min},
                                                          {"max", max},
                                                          {"if", choose},
                                                          {"chain rule", chain},
                                                          {"<", less},
                                                          {"<=", less_or_equal},
                                                          {">", greater},
                                                          {">=", greater_or_equal},
                                                          {"==", equal},
                                                          {"!=", unequal},
                                                          {"and", both},
                                                          {"or", either},
                                                          {"not", opposite},
                                                          {"table row", table_row},
                                                          {"table entry", table_entry}};
  const auto known = opcodes.find(operation.name);
  const Names& functions = equations::function_names();
  return {known != opcodes.end() ? known->second : call,
          static_cast<std::uint8_t>(operation.arity()),
          static_cast<std::uint8_t>(std::ranges::find(functions, operation.name) - functions.begin()),
          {},
          {}};
}

class Scheduler {
 public:
  Scheduler(const Graph& graph, const passes::FunctionGraph& function)
      : graph_(graph), function_(function), values_(graph.size()) {
    program_.turns_in_a_row = function.turns_in_a_row;
    program_.sliding_group = function.sliding_argument;
    bind_arguments();
    measure_depths();
    count_readers();
    if (function.keeps_order) order_all([](const Node& /*node*/) { return true; });
    // A call empties the registers, so a long program makes all of its calls together.
    if (std::ranges::count_if(values_, [](const Value& value) { return value.readers_left > 0; }) >
        longest_whole)
      order_all([](const Node& node) { return instruction_for(*node.operation).opcode == Opcode::call; });
    for (const Store& store : stores_) order_up_to(store.node);
    time_stores();
  }

  Program write() && {
    auto store = stores_.begin();
    for (int step = -1; step < std::ssize(order_); ++step) {
      const auto later =
          std::find_if(store, stores_.end(), [&](const Store& next) { return next.step > step; });
      if (step >= 0) {
        const auto direct =
            std::find_if(store, later, [&](const Store& next) { return next.node == order_[step]; });
        compute(step, direct != later ? &*direct : nullptr);
      }
      for (; store != later; ++store) copy_out(*store);
    }
    return std::move(program_);
  }

 private:
  struct Value {
    std::optional<Place> place;
    int depth = 0;
    int step = -1;       ///< its position in the order
    int last_read = -1;  ///< the step of its last reader
    int stores_left = 0;
    /// The count of its readers that are not yet in the order, and the exclusive or of their numbers. Once
    /// one is left, that is its number.
    int readers_left = 0;
    NodeId readers_xor = 0;
  };

  struct Store {
    NodeId node;
    Place place;
    NodeId replaced;  ///< what the row held at the call
    int step = -1;    ///< after which it is done
  };

  void bind_arguments() {
    for (std::size_t group = 0; group < function_.arguments.size(); ++group) {
      const auto& [reads, writes] = function_.arguments[group];
      program_.rows.at(group) = static_cast<int>(std::max(reads.size(), writes.size()));
      for (std::size_t row = 0; row < reads.size(); ++row) {
        if (reads[row] != no_node) values_[reads[row]].place = place_at(group, row);
      }
      for (std::size_t row = 0; row < writes.size(); ++row) {
        const NodeId replaced = row < reads.size() ? reads[row] : no_node;
        if (writes[row] != replaced) stores_.push_back({writes[row], place_at(group, row), replaced});
      }
    }
    if (function_.turn != no_node) values_[function_.turn].place = place_at(turn_group, 0);
  }

  void measure_depths() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (values_[id].place) continue;
      for (const NodeId operand : graph_[id].operands())
        values_[id].depth = std::max(values_[id].depth, values_[operand].depth + 1);
    }
  }

  void count_readers() {
    std::vector<bool> is_stored(values_.size());
    for (const Store& store : stores_) is_stored[store.node] = true;
    for (NodeId id = graph_.size(); id-- > 0;) {
      if (!values_[id].place && (is_stored[id] || values_[id].readers_left > 0)) count_as_reader(id, 1);
    }
  }

  void count_as_reader(NodeId id, int change) {
    const auto operands = graph_[id].operands();
    for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
      if (std::find(operands.begin(), operand, *operand) != operand) continue;
      values_[*operand].readers_left += change;
      values_[*operand].readers_xor ^= id;
    }
  }

  bool is_to_do(NodeId id) const { return !values_[id].place && values_[id].step < 0; }

  template <class Test>
  void order_all(const Test& is_wanted) {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (graph_[id].operation != nullptr && values_[id].readers_left > 0 && is_wanted(graph_[id]))
        order_up_to(id);
    }
  }

  /// The deepest operand goes first, so that the terms of a long sum do not all wait for it.
  void order_up_to(NodeId result) {
    for (NodeIds path{result}; !path.empty();) {
      const NodeId id = path.back();
      if (!is_to_do(id)) {
        path.pop_back();
      } else if (const NodeId deepest = deepest_to_do(id); deepest != no_node) {
        path.push_back(deepest);
      } else {
        append(id);
        // A value's last reader goes as soon as it can, which frees a register.
        for (const NodeId value : graph_[id].operands()) push_last_reader(value, path);
        push_last_reader(id, path);
      }
    }
  }

  NodeId deepest_to_do(NodeId id) const {
    NodeId deepest = no_node;
    for (const NodeId operand : graph_[id].operands()) {
      if (is_to_do(operand) && (deepest == no_node || values_[operand].depth > values_[deepest].depth))
        deepest = operand;
    }
    return deepest;
  }

  void append(NodeId id) {
    values_[id].step = static_cast<int>(order_.size());
    for (const NodeId operand : graph_[id].operands()) values_[operand].last_read = values_[id].step;
    count_as_reader(id, -1);
    order_.push_back(id);
  }

  void push_last_reader(NodeId id, NodeIds& path) const {
    const Value& value = values_[id];
    if (value.depth == 0 || value.readers_left != 1) return;
    const NodeId missing = deepest_to_do(value.readers_xor);
    if (missing == no_node || graph_[missing].is_constant()) path.push_back(value.readers_xor);
  }

  /// A row is written once nothing needs what it held. No pass moves a row's value to another of its group.
  void time_stores() {
    for (Store& store : stores_) {
      store.step = values_[store.node].step;
      if (store.replaced != no_node) store.step = std::max(store.step, values_[store.replaced].last_read);
      ++values_[store.node].stores_left;
    }
    std::ranges::stable_sort(stores_, {}, &Store::step);
  }

  void compute(int step, const Store* store) {
    const Node& node = graph_[order_[step]];
    Instruction instruction{};
    if (node.is_constant()) {
      instruction.operands[0] = place_at(0, program_.literals.size());
      program_.literals.push_back(node.value);
    } else if (node.operation != nullptr) {
      instruction = instruction_for(*node.operation);
      program_.reads_tables = program_.reads_tables || node.reads_table();
    } else {
      throw std::logic_error("covey: a function reads a value that is none of its arguments");
    }
    for (int k = 0; k < instruction.arity; ++k) instruction.operands.at(k) = place_of(node.operands()[k]);
    for (const NodeId operand : node.operands()) release(operand, step);
    instruction.result = store != nullptr ? store->place : take_scratch();
    values_[order_[step]].place = instruction.result;
    program_.instructions.push_back(instruction);
  }

  void copy_out(const Store& store) {
    const Place from = place_of(store.node);
    if (from.group != store.place.group || from.row != store.place.row)
      program_.instructions.push_back({Opcode::copy, 1, 0, store.place, {from}});
    --values_[store.node].stores_left;
    release(store.node, store.step);
  }

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the order puts an operand before its readers.
  Place place_of(NodeId id) const { return values_[id].place.value(); }

  Place take_scratch() {
    if (free_rows_.empty()) return place_at(scratch_group, program_.rows[scratch_group]++);
    const int row = free_rows_.back();
    free_rows_.pop_back();
    return place_at(scratch_group, row);
  }

  void release(NodeId id, int step) {
    Value& value = values_[id];
    if (!value.place || value.place->group != scratch_group || value.last_read > step ||
        value.stores_left > 0)
      return;
    free_rows_.push_back(static_cast<int>(value.place->row));
    value.place.reset();
  }

  const Graph& graph_;
  const passes::FunctionGraph& function_;
  std::vector<Value> values_;
  std::vector<Store> stores_;
  NodeIds order_;
  std::vector<int> free_rows_;
  Program program_;
};

}  // namespace

Program program_of(const Graph& graph, const passes::FunctionGraph& function) {
  allow_interruption();
  if (function.arguments.size() > tables_argument)
    throw std::logic_error("covey: a function has no argument left for its tables");
  return function.arguments.empty() ? Program() : Scheduler(graph, function).write();
}

}  // namespace covey::codegen
