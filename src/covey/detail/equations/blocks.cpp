#include "covey/detail/equations/blocks.hpp"

#include <fmt/format.h>

#include <cmath>

#include "covey/detail/equations/tokens.hpp"

namespace covey::equations {

std::map<double, std::vector<std::size_t>> rows_by_key(const RowKeys& by, std::size_t rows) {
  std::map<double, std::vector<std::size_t>> groups;
  for (std::size_t row = 0; row < rows; ++row) groups[by.exist() ? by.keys[row] : 0].push_back(row);
  return groups;
}

std::string objection_to_keys(const RowKeys& by, std::size_t rows) {
  if (!by.exist()) return "";
  if (!is_name(by.parameter))
    return fmt::format("`by` names a parameter, and {} is no name", in_quotes(by.parameter));
  if (by.keys.size() != rows)
    return fmt::format("{} has {} keys for {} rows", in_quotes(by.parameter), by.keys.size(), rows);
  const auto gap = std::ranges::find_if(by.keys, [](double key) { return !std::isfinite(key); });
  if (gap == by.keys.end()) return "";
  return fmt::format("{} has no finite number in row {}", in_quotes(by.parameter), gap - by.keys.begin() + 1);
}

NodeId BlockNodes::entry(Graph& graph, NodeId row, std::size_t width, std::size_t column) const {
  const NodeId start = graph.plain("fma", row, graph.constant(static_cast<double>(width)), first);
  return graph.plain("table entry", start, graph.constant(static_cast<double>(column)));
}

BlockNodes add_blocks(Graph& graph, NodeId key, const std::map<double, Block>& blocks,
                      const Block& otherwise) {
  const NodeId zero = graph.constant(0);
  const auto block_at = [&](NodeId place) {
    return BlockNodes{graph.plain("+", place, graph.constant(1)), graph.plain("table entry", place, zero)};
  };
  if (key == no_node) return block_at(graph.add_data(blocks.empty() ? otherwise : blocks.begin()->second));

  // The data are the number of keys, the keys, where each one's block lies, `otherwise`, and the blocks.
  std::vector<double> data{static_cast<double>(blocks.size())};
  for (const auto& block : blocks) data.push_back(block.first);
  std::size_t end = 1 + 2 * blocks.size() + otherwise.size();
  for (const auto& block : blocks)
    data.push_back(static_cast<double>(std::exchange(end, end + block.second.size())));
  data.reserve(end);
  data.insert(data.end(), otherwise.begin(), otherwise.end());
  for (const auto& block : blocks) data.insert(data.end(), block.second.begin(), block.second.end());

  const NodeId start = graph.add_data(data);
  const NodeId keys = graph.plain("table entry", start, zero);
  const NodeId row = graph.plain("table row", key, start, keys);
  const NodeId is_found = graph.plain("and", graph.plain(">", row, start),
                                      graph.plain("==", graph.plain("table entry", row, zero), key));
  const NodeId of_others = graph.plain("fma", keys, graph.constant(2), graph.constant(1));
  return block_at(
      graph.plain("+", start, graph.plain("if", is_found, graph.plain("table entry", row, keys), of_others)));
}

}  // namespace covey::equations
