#pragma once

#include <map>
#include <unordered_map>

#include "covey/detail/equations/graph.hpp"
#include "covey/detail/equations/syntax.hpp"
#include "covey/detail/equations/tables.hpp"

namespace covey::equations {

/// A state, helper or parameter, be it an element of an array or alone.
struct Quantity {
  const Definition* definition = nullptr;  ///< none for a parameter
  NodeId node = no_node;                   ///< a helper has one once it is lowered
  bool is_being_lowered = false;
};

/// What a name stands for.
struct Symbol {
  enum class Kind : std::uint8_t { number, array, function };
  /// The index of a quantity that is in no array.
  static constexpr int alone = -1;

  Kind kind;
  bool is_parameter = false;
  std::map<int, Quantity> quantities = {};         ///< by index
  std::optional<GraphTable> table = std::nullopt;  ///< of a function that no line defines
};

using Symbols = std::unordered_map<std::string_view, Symbol>;

/// The name with its index, as in th[3].
inline std::string quantity_name(std::string_view name, int index) {
  return std::string(name) + (index == Symbol::alone ? "" : '[' + std::to_string(index) + ']');
}

}  // namespace covey::equations
