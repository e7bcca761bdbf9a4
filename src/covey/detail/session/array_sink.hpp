#pragma once

#include "covey/detail/run/bindings.hpp"
#include "covey/detail/run/sink.hpp"

namespace covey {

/// Copies the results of a session on one rank into arrays of the host, which must be valid for it.
class ArraySink final : public Sink {
 public:
  ArraySink(const RunSpec& spec, std::map<std::string, Array> outputs)
      : spec_(spec), outputs_(std::move(outputs)) {}

  bool take(const Round& round, BatchRunner& runner, const std::function<bool()>& is_wanted) override;

 private:
  const RunSpec& spec_;
  std::map<std::string, Array> outputs_;
};

}  // namespace covey
