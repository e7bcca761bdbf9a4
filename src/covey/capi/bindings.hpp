#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

#include "covey/capi/covey.h"
#include "covey/ensemble/layout.hpp"

namespace covey::capi {

struct Array {
  void* data;
  std::int64_t length;
  int type;
  int device;

  bool operator==(const Array&) const = default;
};

using Input = std::variant<double, Array>;

/// Where a run finds the caller's values, and leaves its results.
struct Bindings {
  std::map<std::string, Input> inputs;
  std::map<std::string, Array> outputs;

  bool operator==(const Bindings&) const = default;
  Names input_names() const;
};

/// What a run needs to be true of its arrays.
struct Expected {
  const Layout& layout;
  std::int64_t samples;
  bool is_float32;
  int device;  ///< COVEY_HOST in a build for a CPU
  bool reverses;
};

/// The arrays of reverse mode. No value of a model can have such a name.
inline std::string weight_of(const std::string& state) { return "weight(" + state + ')'; }
inline std::string gradient_by(const std::string& value) { return "gradient(" + value + ')'; }

/// Throws InputError unless each array is for a value of the layout, fits it, and is written only where no
/// other lies.
void validate(const Bindings& bindings, const Expected& expected);

}  // namespace covey::capi
