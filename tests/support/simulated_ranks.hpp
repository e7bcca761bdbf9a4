#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <queue>
#include <stdexcept>
#include <tuple>
#include <utility>
#include <vector>

#include "covey/detail/cluster/transport.hpp"

namespace covey::test {

/// Thousands of ranks in one thread, each a fiber that runs until it must wait. It counts the bytes that
/// ranks receive. Time is simulated too: it passes in `spend`, and for posted messages and votes.
class SimulatedRanks final : public Transport {
 public:
  explicit SimulatedRanks(int size) : fibers_(size) {}

  std::size_t bytes_received = 0;
  std::size_t most_received_beside_root = 0;
  int most_posts_received = 0;  ///< by one rank

  double now() const { return now_; }

  /// The calling rank is busy for so long.
  void spend(double seconds) {
    wake(rank_, now_ + seconds);
    suspend();
  }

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
      wake(rank, now_);
    }
    while (!ready_.empty()) {
      std::tie(now_, std::ignore, rank_) = ready_.top();
      ready_.pop();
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
    wake(to, now_);
  }

  std::string receive(int from) override {
    Fiber& own = fibers_[rank_];
    if (!own.inbox.contains(from)) {
      own.awaits = from;
      suspend();
    }
    std::string message = std::move(own.inbox.extract(own.inbox.lower_bound(from)).mapped());
    constexpr std::size_t length_bytes = 8;
    bytes_received += length_bytes + message.size();
    own.received += length_bytes + message.size();
    if (rank_ > 0) most_received_beside_root = std::max(most_received_beside_root, own.received);
    return message;
  }

  void post(int to, std::string message) override {
    spend(seconds_to_move(message));
    ++fibers_[rank_].unreceived_posts;
    fibers_[to].posted.push_back({rank_, std::move(message)});
    end_rest(to, now_);
  }

  std::optional<Posted> poll_posted() override {
    Fiber& own = fibers_[rank_];
    if (own.posted.empty()) return std::nullopt;
    Posted message = std::move(own.posted.front());
    own.posted.pop_front();
    most_posts_received = std::max(most_posts_received, ++own.posts_received);
    if (--fibers_[message.from].unreceived_posts == 0) end_rest(message.from, now_);
    spend(seconds_to_move(message.bytes));
    return message;
  }

  bool are_posts_received() override { return fibers_[rank_].unreceived_posts == 0; }

  // To save the host's time, a rank rests until there is news for it.
  void rest() override {
    Fiber& own = fibers_[rank_];
    if (std::exchange(own.has_news, false)) return;
    own.is_resting = true;
    suspend();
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

  void start_max(int value) override {
    const std::size_t number = fibers_[rank_].votes++;
    votes_.resize(std::max(votes_.size(), number + 1));
    Vote& vote = votes_[number];
    vote.largest = std::max(vote.largest, value);
    if (++vote.voters < size()) return;
    vote.known_at = now_ + 2 * latency * std::log2(size());
    for (int rank = 0; rank < size(); ++rank) end_rest(rank, vote.known_at);
  }

  std::optional<int> poll_max() override {
    const std::size_t number = fibers_[rank_].votes - 1;
    if (votes_[number].voters < size()) return std::nullopt;
    if (now_ < votes_[number].known_at) spend(votes_[number].known_at - now_);
    fibers_[rank_].has_news = true;  // It may start the next vote.
    return votes_[number].largest;
  }

 private:
  static constexpr int nobody = -1;
  // A slow network, for which both the sender and the receiver pay.
  static constexpr double latency = 10e-6;
  static constexpr double bytes_a_second = 1e9;

  struct Vote {
    int voters = 0;
    int largest = 0;
    double known_at = 0;
  };

  struct Fiber {
    ucontext_t context;
    std::multimap<int, std::string> inbox;
    std::size_t received = 0;
    int awaits = nobody;
    std::list<Posted> posted;
    int posts_received = 0;
    int unreceived_posts = 0;
    std::size_t votes = 0;
    bool is_resting = false;
    bool has_news = false;
  };

  static double seconds_to_move(const std::string& message) {
    return latency + static_cast<double>(message.size()) / bytes_a_second;
  }

  void wake(int rank, double time) { ready_.emplace(time, ++wakings_, rank); }
  void suspend() { ::swapcontext(&fibers_[rank_].context, &scheduler_); }

  void end_rest(int rank, double time) {
    Fiber& fiber = fibers_[rank];
    fiber.has_news = !fiber.is_resting;
    if (std::exchange(fiber.is_resting, false)) wake(rank, time);
  }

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
  double now_ = 0;
  std::int64_t wakings_ = 0;
  using Waking = std::tuple<double, std::int64_t, int>;  ///< its time, its number and its rank
  std::priority_queue<Waking, std::vector<Waking>, std::greater<>> ready_;
  std::vector<Vote> votes_;
};

}  // namespace covey::test
