#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace covey {

/// The few operations that covey needs of MPI. Behind them, no other file needs its header.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  virtual void send(int to, std::string_view message) = 0;
  virtual std::string receive(int from) = 0;
  /// From rank 0.
  virtual void broadcast(std::string& message) = 0;
  virtual double max(double value) = 0;

  /// A maximum that does not block. `poll_max` is empty until it is known.
  virtual void start_max(int value) = 0;
  virtual std::optional<int> poll_max(bool wait) = 0;
};

}  // namespace covey
