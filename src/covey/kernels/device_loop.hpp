#pragma once

#include <memory>

#include "covey/kernels/launcher.hpp"

namespace covey {

/// Repeats a graph until every sample has ended, with no word from the host: a CUDA graph whose one node is a
/// conditional WHILE. `objection_to` in loops/options.hpp says where there is none.
class DeviceLoop {
 public:
  /// `body` is `launches` launches, and must outlive the loop.
  DeviceLoop(const Launcher& launcher, Launcher::Graph& body, int launches, int samples);

  /// If `seconds` are above 0, the loop also ends with the first round that finishes after them.
  void submit(Launcher& launcher, double seconds) const;

 private:
  struct Native;

  std::shared_ptr<Native> native_;
};

}  // namespace covey
