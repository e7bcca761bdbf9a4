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

  struct Posted {
    int from;
    std::string bytes;
  };

  /// Messages that no rank waits for, of less than 2 GiB. Those from one rank arrive in their order.
  virtual void post(int to, std::string message) = 0;
  /// The next that has arrived. Before it says that none has, it waits for this rank's long messages to
  /// leave, since they might not move while the rank computes.
  virtual std::optional<Posted> poll_posted() = 0;
  /// Whether all that this rank has posted has been received.
  virtual bool are_posts_received() = 0;
  /// Gives up the core for a moment, between the polls of a rank that has nothing to do.
  virtual void rest() = 0;

  /// From rank 0.
  virtual void broadcast(std::string& message) = 0;
  virtual double max(double value) = 0;

  /// A maximum that does not block. `poll_max` is empty until it is known.
  virtual void start_max(int value) = 0;
  virtual std::optional<int> poll_max() = 0;

  // These three work in the caller's memory, and allocate nothing.
  virtual void all_gather(std::int64_t own, std::span<std::int64_t> by_rank) = 0;
  virtual void send_numbers(int to, std::span<const double> numbers) = 0;
  /// Returns how many have come.
  virtual std::size_t receive_numbers(int from, std::span<double> room) = 0;
};

}  // namespace covey
