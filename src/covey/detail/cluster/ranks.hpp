#pragma once

#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/base/text.hpp"
#include "covey/detail/cluster/transport.hpp"
#include "covey/detail/statistics/summary.hpp"

namespace covey {

/// The processes that share an ensemble: this one alone, or those of a communicator (mpi.hpp). All of them
/// must make the same calls, in the same order.
class Ranks {
 public:
  Ranks() = default;
  explicit Ranks(std::shared_ptr<Transport> transport) : transport_(std::move(transport)) {}

  int rank() const { return transport_ ? transport_->rank() : 0; }
  int size() const { return transport_ ? transport_->size() : 1; }
  bool is_root() const { return rank() == 0; }
  /// Null for a process alone.
  Transport* transport() const { return transport_.get(); }

  double max(double value) const { return transport_ ? transport_->max(value) : value; }
  bool any(bool value) const { return max(value ? 1 : 0) > 0; }
  void barrier() const { max(0); }

  /// The root's message.
  std::string broadcast(std::string message) const;
  /// The root's names.
  Names from_root(const Names& names) const;
  /// Every rank's message, on the root; nothing elsewhere.
  std::vector<std::string> gather(std::string message) const;
  /// This rank's message, which the root makes, one rank at a time.
  std::string scatter(const std::function<std::string(int rank)>& message_for) const;

  /// The messages joined in the order of the ranks, on all of them.
  using Join = std::function<std::string(std::string_view lower, std::string_view upper)>;
  std::string reduce(std::string message, const Join& join) const;

  /// The same for plain values, with `join(lower, upper)`.
  template <class T, class JoinValues>
  T fold(const T& value, JoinValues join) const {
    const std::string folded =
        reduce(std::string(bytes::of(&value)), [&](std::string_view lower, std::string_view upper) {
          const T joined = join(bytes::take<T>(lower), bytes::take<T>(upper));
          return std::string(bytes::of(&joined));
        });
    std::string_view message = folded;
    return bytes::take<T>(message);
  }

  /// The text of the lowest rank that has one.
  std::string first_text(std::string text) const;

  template <class Number>
  Number sum(Number value) const {
    return fold(value, std::plus<Number>());
  }
  Summary sum(const Summary& own) const;
  /// The same, but only the root gets the subsample, which is large. Quantiles elsewhere are coarser.
  Summary sum_for_root(const Summary& own) const;

  /// Runs `work` on the root. What it throws is thrown on every rank: an InputError as such, and the rest as
  /// std::runtime_error.
  void on_root(const std::function<void()>& work) const;
  /// Runs `work` on every rank, and throws on all of them what the lowest has thrown. It must not be
  /// collective.
  void on_all(const std::function<void()>& work) const;

 private:
  std::string reduce_to_root(std::string message, const Join& join) const;

  std::shared_ptr<Transport> transport_;
};

std::string host_name();

}  // namespace covey
