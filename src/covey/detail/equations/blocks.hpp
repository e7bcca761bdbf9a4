#pragma once

// Data that differ by sample, as blocks of numbers among a graph's. The code depends on none of them.

#include "covey/detail/equations/graph.hpp"
#include "covey/detail/equations/texts.hpp"

namespace covey::equations {

/// A block opens with its number of rows.
using Block = std::vector<double>;

/// The positions of each key's rows. Shared rows all have the key 0.
std::map<double, std::vector<std::size_t>> rows_by_key(const RowKeys& by, std::size_t rows);

/// Why these keys cannot serve so many rows; empty if they can.
std::string objection_to_keys(const RowKeys& by, std::size_t rows);

/// Where a sample's own block lies. Neither moves.
struct BlockNodes {
  NodeId first;  ///< the position of the number after the count
  NodeId rows;

  /// For rows of so many numbers.
  NodeId entry(Graph& graph, NodeId row, std::size_t width, std::size_t column) const;
};

/// A sample gets the block that has the value of `key`, or else `otherwise`. With `no_node` as the key, all
/// get the first.
BlockNodes add_blocks(Graph& graph, NodeId key, const std::map<double, Block>& blocks,
                      const Block& otherwise = {0});

}  // namespace covey::equations
