#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "covey/detail/base/build.hpp"
#include "covey/detail/deck/deck.hpp"
#include "covey/detail/ensemble/schema.hpp"

namespace covey {

inline constexpr int host_device = -1;

/// Memory of the caller's, with one value for each sample.
struct Array {
  void* data;
  std::int64_t length;
  int type;    ///< a ValueType, if the caller is right
  int device;  ///< the number of a GPU, or `host_device`

  bool operator==(const Array&) const = default;
};

/// A plane of covey's own as such an array, for code that does not validate it.
template <class View>
Array array_on_device(const View& plane) {
  return {plane.data(), static_cast<std::int64_t>(plane.size()), -1, is_built_for_cpu() ? host_device : 0};
}

using Input = std::variant<double, Array>;

/// Gives the least and the greatest number of an array on a GPU.
using DeviceBounds = std::function<Uniform(const Array&)>;

/// Where a run finds the caller's values, and leaves its results.
struct Bindings {
  std::map<std::string, Input> inputs;
  std::map<std::string, Array> outputs;

  bool operator==(const Bindings&) const = default;
  /// Whether this state is written over its input.
  bool is_in_place(const std::string& state) const;
  /// For Deck::resolve. They refer to these bindings. Without `on_device`, an array on a GPU has no bounds.
  CallerValues as_values(std::optional<std::int64_t> samples, const DeviceBounds& on_device = {}) const;

  /// How much differs: at most the constants, also the arrays' addresses, or anything else.
  enum class Change : std::uint8_t { constants, addresses, other };
  Change change_from(const Bindings& earlier) const;
  /// Copies bindings of the same names, so that references to its entries stay valid.
  void take_entries_of(const Bindings& other);
};

Uniform bounds_on_host(const Array& array);

/// Puts new constants of the same names into a specification, and returns the warnings of its values. Empty
/// if a value is unusual, and so needs Deck::resolve to judge it.
std::optional<Names> take_new_values(const Bindings& bindings, const DeviceBounds& on_device, RunSpec& spec);

/// The arrays of a gradient. No value of a model can have such a name.
inline std::string weight_of(const std::string& column) { return "weight(" + column + ')'; }
inline std::string data_of(const std::string& column) { return "data(" + column + ')'; }

/// Throws InputError unless each array is for a value of the layout, fits it, and is written only where no
/// other lies. `device` is where covey runs.
void validate(const Bindings& bindings, const RunSpec& spec, int device, bool reverses);
/// The part of that which can change with the addresses alone.
void validate_memory(const Bindings& bindings, const Layout& layout);

}  // namespace covey
