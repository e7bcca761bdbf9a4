#pragma once

#include <cstdint>
#include <optional>
#include <span>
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

  // These three work in the caller's memory, and allocate nothing.
  virtual void all_gather(std::int64_t own, std::span<std::int64_t> by_rank) = 0;
  virtual void send_numbers(int to, std::span<const double> numbers) = 0;
  /// Returns how many have come.
  virtual std::size_t receive_numbers(int from, std::span<double> room) = 0;
};

}  // namespace covey
