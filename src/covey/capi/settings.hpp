#pragma once

#include <map>
#include <string>

#include "covey/loops/options.hpp"
#include "covey/steppers/solver.hpp"

namespace covey::capi {

/// The keys of a deck's [solver] and [loop], set one at a time from text.
class Settings {
 public:
  /// Throws InputError, and changes nothing, on an unknown key or a value of the wrong form.
  void set(const std::string& key, const std::string& value);

  /// Throws InputError if the settings do not fit together.
  Solver solver() const;
  const LoopOptions& loop() const { return loop_; }
  bool is_float32() const { return is_float32_; }

 private:
  Solver solver_;
  LoopOptions loop_;
  bool is_float32_ = false;
  std::map<std::string, std::string> given_;
};

}  // namespace covey::capi
