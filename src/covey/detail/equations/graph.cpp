#include "covey/detail/equations/graph.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>
#include <utility>

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/base/interruption.hpp"
#include "covey/detail/base/limits.hpp"

namespace covey::equations {

Graph::Key Graph::key_of(const Node& node) {
  const auto pair = [](std::uint64_t high, std::uint64_t low) { return high << 32U | low; };
  const auto [a, b, c] = node.operand_slots;
  const int traits = 4 * static_cast<int>(node.kind) + (node.is_smooth ? 2 : 0) + (node.is_boolean ? 1 : 0);
  return {node.operation != nullptr ? reinterpret_cast<std::uintptr_t>(node.operation)
                                    : std::bit_cast<std::uint64_t>(node.value),
          pair(a, b), pair(c + node.index, traits)};
}

std::size_t Graph::HashOfKey::operator()(const Key& key) const {
  return content_hash({reinterpret_cast<const char*>(key.data()), sizeof key});
}

NodeId Graph::intern(const Node& node) {
  const auto [entry, is_new] = known_.try_emplace(key_of(node), size());
  if (is_new) nodes_.push_back(node);
  if (is_new && size() % 16384 == 0) allow_interruption();
  if (size() > limits::graph_nodes) {
    throw InputError("with their derivatives, the equations are beyond the limit of " +
                     count_text(limits::graph_nodes) + " operations");
  }
  return entry->second;
}

NodeId Graph::constant(double value, bool is_boolean) {
  return intern({.kind = Node::Kind::constant, .value = value, .is_boolean = is_boolean});
}

NodeId Graph::input(Node::Kind kind, int index) {
  return intern({.kind = kind, .index = index, .moves = kind != Node::Kind::parameter});
}

NodeIds Graph::new_arguments(int count) {
  NodeIds ids(count);
  for (NodeId& id : ids) id = input(Node::Kind::argument, arguments_++);
  return ids;
}

NodeId Graph::smooth_copy(NodeId id) {
  NodeIds originals;
  for (NodeIds waiting{id}; !waiting.empty();) {
    const NodeId next = waiting.back();
    waiting.pop_back();
    const Node& node = nodes_[next];
    if (!smooth_copies_.try_emplace(next, next).second) continue;
    if (node.operation == nullptr || !node.moves || node.is_smooth) continue;
    originals.push_back(next);
    waiting.insert(waiting.end(), node.operands().begin(), node.operands().end());
  }
  std::ranges::sort(originals);
  for (const NodeId original : originals) {
    Node copy = nodes_[original];
    copy.is_smooth = true;
    for (int k = 0; k < copy.operation->arity(); ++k)
      copy.operand_slots[k] = smooth_copies_.at(copy.operand_slots[k]);
    smooth_copies_[original] = intern(copy);
  }
  return smooth_copies_.at(id);
}

void Graph::number_parameters(const NodeIds& parameters) {
  for (const NodeId id : parameters) known_.erase(key_of(nodes_[id]));
  for (int index = 0; const NodeId id : parameters) {
    nodes_[id].index = index++;
    known_[key_of(nodes_[id])] = id;
  }
}

NodeIds Graph::substituted(const NodeIds& results, const std::map<NodeId, NodeId>& replacements) {
  NodeIds images(size());
  for (const NodeId id : needed_for(*this, results, Reach::all_nodes)) {
    Node node = nodes_[id];
    const auto replacement = replacements.find(id);
    images[id] = replacement != replacements.end() ? replacement->second : id;
    if (images[id] != id || std::ranges::all_of(node.operands(), [&](NodeId k) { return images[k] == k; }))
      continue;
    for (int k = 0; k < node.operation->arity(); ++k) node.operand_slots[k] = images[node.operand_slots[k]];
    images[id] = node.is_smooth ? intern(node) : exact(*node.operation, node.operand_slots);
  }
  NodeIds changed = results;
  for (NodeId& id : changed) id = images[id];
  return changed;
}

int Graph::add_numbers(std::span<const double> more) {
  const auto first = static_cast<int>(fixed_numbers_.size());
  if (first + std::ssize(more) > limits::exact_count) {
    throw InputError("the tables are beyond the limit of " + count_text(limits::exact_count) + " numbers");
  }
  fixed_numbers_.insert(fixed_numbers_.end(), more.begin(), more.end());
  return first;
}

NodeId Graph::add_data(std::span<const double> more) {
  const int slot = add_numbers(std::array{0.0});
  data_starts_[slot] = data_.size();
  data_.insert(data_.end(), more.begin(), more.end());
  return intern({Node::Kind::operation, &operation("table entry"), {constant(slot), constant(0)}});
}

void Graph::close_numbers() {
  if (std::ssize(fixed_numbers_) + std::ssize(data_) > limits::table_numbers) {
    throw InputError("the tables, schedules and records are beyond the limit of " +
                     count_text(limits::table_numbers) + " numbers");
  }
  std::vector<double> all = std::exchange(data_, {});
  all.insert(all.begin(), fixed_numbers_.begin(), fixed_numbers_.end());
  for (const auto& [slot, start] : data_starts_)
    all[slot] = static_cast<double>(fixed_numbers_.size() + start);
  numbers_ = std::make_shared<const std::vector<double>>(std::move(all));
}

double Graph::value_of(const Node& node, double a, double b, double c) const {
  if (!node.reads_table()) return node.operation->value(a, b, c);
  const std::span<const double> numbers = numbers_ ? *numbers_ : fixed_numbers_;
  const auto count = static_cast<double>(numbers.size());
  if (node.is("table entry")) return numbers[a + b >= 0 && a + b < count ? static_cast<int>(a + b) : 0];
  if (!(b >= 0 && c >= 0 && b + c < count)) return 0;
  const auto knots = numbers.subspan(static_cast<int>(b) + 1, static_cast<int>(c));
  return b + static_cast<double>(std::ranges::partition_point(knots, [&](double x) { return x <= a; }) -
                                 knots.begin());
}

std::uint64_t Graph::fingerprint() const {
  std::vector<Key> keys;
  keys.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    // An operation's address differs between processes.
    Key& key = keys.emplace_back(key_of(node));
    if (node.operation != nullptr) key[0] = content_hash(node.operation->name);
  }
  return content_hash(bytes::of(keys.data(), keys.size()),
                      content_hash(bytes::of(fixed_numbers_.data(), fixed_numbers_.size())));
}

NodeId Graph::exact(const Operation& operation, std::array<NodeId, 3> operands) {
  std::fill(operands.begin() + operation.arity(), operands.end(), 0);
  Node node{Node::Kind::operation, &operation, operands};
  node.is_boolean = operation.gives_boolean();
  node.moves = std::ranges::any_of(node.operands(), [&](NodeId id) { return nodes_[id].moves; });
  const auto [a, b, c] = operands;
  const bool is_constant =
      std::ranges::all_of(node.operands(), [&](NodeId id) { return nodes_[id].is_constant(); });
  if (is_constant &&
      !(node.is("table entry") && data_starts_.contains(static_cast<int>(nodes_[a].value + nodes_[b].value))))
    return constant(value_of(node, nodes_[a].value, nodes_[b].value, nodes_[c].value), node.is_boolean);
  return intern(node);
}

NodeId Graph::plain(std::string_view name, NodeId a, NodeId b, NodeId c) {
  return exact(operation(name), {a, b, c});
}

NodeId Graph::as_number(NodeId id) {
  if (!nodes_[id].is_boolean) return id;
  const NodeId one = constant(1);
  return plain("if", id, one, constant(0));
}

NodeId Graph::negative(NodeId a) {
  return nodes_[a].is("negative") ? nodes_[a].operands()[0] : plain("negative", a);
}

NodeId Graph::fused(NodeId product, bool negates_product, NodeId addend) {
  NodeId left = nodes_[product].operands()[0];
  NodeId right = nodes_[product].operands()[1];
  // The sign is free on a factor that stays the same.
  if (nodes_[left].moves && !nodes_[right].moves) std::swap(left, right);
  return plain("fma", negates_product ? negative(left) : left, right, addend);
}

NodeId Graph::sum(NodeId a, NodeId b, bool subtracts) {
  // A product that is computed once a sample stays so. Fused, x * y - x * y would not be 0.
  const bool moves = nodes_[a].moves || nodes_[b].moves;
  const auto can_fuse = [&](NodeId id) { return nodes_[id].is("*") && nodes_[id].moves == moves && a != b; };
  if (can_fuse(b)) return fused(b, subtracts, a);
  if (can_fuse(a)) return fused(a, false, subtracts ? negative(b) : b);
  return plain(subtracts ? "-" : "+", a, b);
}

NodeId Graph::power(NodeId base, NodeId exponent) {
  constexpr double largest_product = 32;
  const double value = nodes_[exponent].value;
  const double halves = 2 * std::abs(value);
  if (nodes_[exponent].kind != Node::Kind::constant || nodes_[base].kind == Node::Kind::constant ||
      halves != std::floor(halves) || halves > 2 * largest_product) {
    return plain("pow", base, exponent);
  }
  auto left = static_cast<unsigned>(halves);
  std::optional<NodeId> product;
  if (left % 2 == 1) product = plain("sqrt", base);
  for (NodeId square = base; (left /= 2) > 0;) {
    if (left % 2 == 1) product = product ? plain("*", *product, square) : square;
    if (left > 1) square = plain("*", square, square);
  }
  if (!product) return constant(1);
  return value < 0 ? plain("/", constant(1), *product) : *product;
}

NodeId Graph::apply(const Operation& operation, std::array<NodeId, 3> operands) {
  const std::string_view name = operation.name;
  const auto [a, b, c] = operands;
  if (name == "+" || name == "-") return sum(a, b, name == "-");
  if (name == "negative") return negative(a);
  if (name == "pow") return power(a, b);
  if (name == "ln") return plain("log", a);
  if (name == "mod") return sum(a, plain("*", b, plain("floor", plain("/", a, b))), true);
  if (name == "sign") {
    // One call a line: the order of the nodes, and so the source, must not depend on the compiler.
    const NodeId zero = constant(0);
    const NodeId is_below = plain("<", a, zero);
    const NodeId is_above = plain(">", a, zero);
    const NodeId unless_above = plain("if", is_below, constant(-1), a);
    return plain("if", is_above, constant(1), unless_above);
  }
  return exact(operation, operands);
}

NodeIds needed_for(const Graph& graph, const NodeIds& results, Reach reach) {
  std::vector<bool> needed(graph.size());
  for (const NodeId id : results) needed[id] = true;
  NodeIds ids;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!needed[id]) continue;
    ids.push_back(id);
    if (reach == Reach::moving_nodes && !graph[id].moves) continue;
    for (const NodeId operand : graph[id].operands()) needed[operand] = true;
  }
  std::ranges::reverse(ids);
  return ids;
}

NodeIds constants_for(const Graph& graph, const NodeIds& results) {
  NodeIds ids = needed_for(graph, results, Reach::moving_nodes);
  std::erase_if(ids, [&](NodeId id) { return graph[id].moves || graph[id].is_constant(); });
  return ids;
}

}  // namespace covey::equations
