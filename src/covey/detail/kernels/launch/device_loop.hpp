#pragma once

#include <memory>

#include "covey/detail/kernels/launch/launcher.hpp"

namespace covey {

/// Repeats a graph until every sample has ended, with no word from the host: a CUDA graph whose one node is a
/// conditional WHILE.
class DeviceLoop {
 public:
  /// Why this build has no such loop; empty if it has.
  static std::string objection();

  /// `body` is `launches` launches, and must outlive the loop.
  DeviceLoop(const Launcher& launcher, Launcher::Graph& body, int launches, int samples);

  /// If `seconds` are above 0, the loop also ends with the first round that finishes after them.
  void submit(Launcher& launcher, double seconds) const;

 private:
  struct Native;

  std::shared_ptr<Native> native_;
};

}  // namespace covey
