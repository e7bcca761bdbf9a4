#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "covey/deck/deck.hpp"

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

using Input = std::variant<double, Array>;

/// Where a run finds the caller's values, and leaves its results.
struct Bindings {
  std::map<std::string, Input> inputs;
  std::map<std::string, Array> outputs;

  bool operator==(const Bindings&) const = default;
  /// For Deck::resolve. They refer to these bindings.
  CallerValues as_values(std::optional<std::int64_t> samples) const;
};

/// The arrays of reverse mode. No value of a model can have such a name.
inline std::string weight_of(const std::string& state) { return "weight(" + state + ')'; }
inline std::string gradient_by(const std::string& value) { return "gradient(" + value + ')'; }

/// Throws InputError unless each array is for a value of the layout, fits it, and is written only where no
/// other lies. `device` is where covey runs.
void validate(const Bindings& bindings, const RunSpec& spec, int device, bool reverses);

}  // namespace covey
