#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <queue>
#include <stdexcept>
#include <vector>

#include "covey/detail/cluster/transport.hpp"

namespace covey::test {

/// Thousands of ranks in one thread, each a fiber that runs until it must wait. It counts the bytes that
/// ranks receive.
class SimulatedRanks final : public Transport {
 public:
  explicit SimulatedRanks(int size) : fibers_(size) {}

  std::size_t bytes_received = 0;
  std::size_t most_received_beside_root = 0;

  void run(const std::function<void()>& program) {
    constexpr std::size_t stack_bytes = 256 << 10;
    const std::size_t all_stacks = stack_bytes * fibers_.size();
    char* stacks = static_cast<char*>(::mmap(nullptr, all_stacks, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    running_ = this;
    program_ = program;
    for (int rank = 0; rank < size(); ++rank) {
      ucontext_t& context = fibers_[rank].context;
      ::getcontext(&context);
      context.uc_stack = {.ss_sp = stacks + rank * stack_bytes, .ss_flags = 0, .ss_size = stack_bytes};
      context.uc_link = &scheduler_;
      ::makecontext(&context, enter, 0);
      ready_.push(rank);
    }
    for (; !ready_.empty(); ready_.pop()) {
      rank_ = ready_.front();
      ::swapcontext(&scheduler_, &fibers_[rank_].context);
    }
    if (finished_ < size()) throw std::logic_error("the ranks wait for each other");
    ::munmap(stacks, all_stacks);
  }

  int rank() const override { return rank_; }
  int size() const override { return static_cast<int>(fibers_.size()); }

  void send(int to, std::string_view message) override {
    fibers_[to].inbox.emplace(rank_, message);
    if (fibers_[to].awaits != rank_) return;
    fibers_[to].awaits = nobody;
    ready_.push(to);
  }

  std::string receive(int from) override {
    Fiber& own = fibers_[rank_];
    if (!own.inbox.contains(from)) {
      own.awaits = from;
      ::swapcontext(&own.context, &scheduler_);
    }
    std::string message = std::move(own.inbox.extract(own.inbox.lower_bound(from)).mapped());
    constexpr std::size_t length_bytes = 8;
    bytes_received += length_bytes + message.size();
    own.received += length_bytes + message.size();
    if (rank_ > 0) most_received_beside_root = std::max(most_received_beside_root, own.received);
    return message;
  }

  void all_gather(std::int64_t own, std::span<std::int64_t> by_rank) override {
    std::string all(bytes::of(&own));
    if (rank_ > 0) send(0, all);
    for (int other = 1; rank_ == 0 && other < size(); ++other) all += receive(other);
    broadcast(all);
    std::memcpy(by_rank.data(), all.data(), all.size());
  }

  void send_numbers(int to, std::span<const double> numbers) override {
    send(to, bytes::of(numbers.data(), numbers.size()));
  }

  std::size_t receive_numbers(int from, std::span<double> room) override {
    const std::string message = receive(from);
    if (message.size() > room.size_bytes()) throw std::logic_error("a message is longer than its room");
    std::ranges::copy(message, reinterpret_cast<char*>(room.data()));
    return message.size() / sizeof(double);
  }

  // Along a binary tree, as an MPI might.
  void broadcast(std::string& message) override {
    if (rank_ > 0) message = receive((rank_ - 1) / 2);
    for (const int child : children()) send(child, message);
  }

  double max(double value) override {
    for (const int child : children()) value = std::max(value, std::stod(receive(child)));
    std::string message = std::to_string(value);
    if (rank_ > 0) send((rank_ - 1) / 2, message);
    broadcast(message);
    return std::stod(message);
  }

  void start_max(int /*value*/) override { throw std::logic_error("votes are not simulated"); }
  std::optional<int> poll_max(bool /*wait*/) override { throw std::logic_error("votes are not simulated"); }

 private:
  static constexpr int nobody = -1;

  struct Fiber {
    ucontext_t context;
    std::multimap<int, std::string> inbox;
    std::size_t received = 0;
    int awaits = nobody;
  };

  static void enter() {
    running_->program_();
    ++running_->finished_;
  }

  std::vector<int> children() const {
    std::vector<int> ranks;
    for (int child = 2 * rank_ + 1; child < std::min(2 * rank_ + 3, size()); ++child) ranks.push_back(child);
    return ranks;
  }

  static inline SimulatedRanks* running_ = nullptr;  // NOLINT(readability-identifier-naming)
  std::vector<Fiber> fibers_;
  std::function<void()> program_;
  ucontext_t scheduler_{};
  int rank_ = 0;
  int finished_ = 0;
  std::queue<int> ready_;
};

}  // namespace covey::test
