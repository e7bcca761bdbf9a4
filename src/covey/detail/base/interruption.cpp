#include "covey/detail/base/interruption.hpp"

#include <utility>

namespace covey {
namespace {

thread_local const std::function<void()>* innermost_ask = nullptr;

}  // namespace

InterruptionScope::InterruptionScope(std::function<void()> ask)
    : ask_(std::move(ask)), outer_(std::exchange(innermost_ask, &ask_)) {}

InterruptionScope::~InterruptionScope() { innermost_ask = outer_; }

void allow_interruption() {
  if (innermost_ask != nullptr && *innermost_ask) (*innermost_ask)();
}

}  // namespace covey
