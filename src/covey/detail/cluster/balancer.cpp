#include "covey/detail/cluster/balancer.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

namespace covey {
namespace {

std::set<int> neighbours_of(int rank, int size) {
  std::set<int> neighbours;
  for (std::int64_t distance = 1; distance < size; distance *= 2) {
    neighbours.insert(static_cast<int>((rank + distance) % size));
    neighbours.insert(static_cast<int>((rank + size - distance) % size));
  }
  return neighbours;
}

class Balancer {
 public:
  Balancer(Transport& transport, Workload& workload, const std::function<bool()>& calls_halt)
      : transport_(transport),
        workload_(workload),
        calls_halt_(calls_halt),
        neighbours_(neighbours_of(transport.rank(), transport.size())) {}

  /// Returns whether this rank has finished every batch that it was given.
  bool run() {
    // Even under a halt the share takes one launch, which starts its samples.
    advance();
    while (!has_decided()) {
      read_messages();
      take_back_own();
      if (!is_halting_ && (present_ != no_batch || borrow_next())) {
        advance();
        continue;
      }
      if (!is_halting_) announce(true);
      vote();
      if (!has_decided()) transport_.rest();
    }
    bring_all_home();
    return !has_dropped_work_;
  }

 private:
  enum class Kind : std::uint8_t { idle, busy, loan, repayment };

  /// The vote's result is the largest of any rank.
  enum class Vote : std::uint8_t { settled, working, halting };

  /// A message is a parcel, which may be empty, and then this.
  struct Trailer {
    Kind kind;
    int batch;  ///< the lender's number for the batch that the parcel came from
  };

  /// The own share, or a parcel that has not yet gone back.
  struct Held {
    int lender = 0;
    int lenders_batch = 0;
    std::string samples = {};  ///< those that wait for their turn, or for the way back
    int loans = 0;             ///< made from it, and not yet repaid
    bool is_done = false;      ///< this rank will not advance it any more
  };

  static constexpr int own_share = 0;
  static constexpr int no_batch = -1;

  void advance() {
    int useful_ranks = 1;
    const bool is_complete = workload_.advance([&](int useful) {
      useful_ranks = useful;
      read_messages();
      vote();
      if (!is_halting_ && !has_decided()) pass_on_waiting();
      const bool has_errands = !own_repayments_.empty() || (useful > 1 && !idle_neighbours_.empty());
      return !is_halting_ && !has_decided() && !has_errands;
    });
    if (is_complete) return put_down();
    if (!is_halting_ && !has_decided())
      lend(std::min(useful_ranks - 1, static_cast<int>(idle_neighbours_.size())));
  }

  void lend(int count) {
    if (count <= 0) return;
    for (std::string& parcel : workload_.lend(count)) lend_from(present_, std::move(parcel));
  }

  /// Several neighbours may have answered the same call for work.
  void pass_on_waiting() {
    for (; !waiting_.empty() && !idle_neighbours_.empty(); waiting_.pop_front()) {
      Held& held = held_.at(waiting_.front());
      held.is_done = true;
      lend_from(waiting_.front(), std::exchange(held.samples, {}));
    }
  }

  void lend_from(int batch, std::string parcel) {
    post(idle_neighbours_.front(), {Kind::loan, batch}, std::move(parcel));
    idle_neighbours_.pop_front();
    ++held_.at(batch).loans;
  }

  bool borrow_next() {
    if (waiting_.empty()) return false;
    announce(false);
    present_ = waiting_.front();
    waiting_.pop_front();
    workload_.borrow(std::exchange(held_.at(present_).samples, {}));
    return true;
  }

  void put_down() {
    const int batch = std::exchange(present_, no_batch);
    if (batch != own_share) add_samples(batch, workload_.hand_back());
    held_.at(batch).is_done = true;
    repay_if_whole(batch);
  }

  void add_samples(int batch, std::string parcel) {
    std::string& samples = held_.at(batch).samples;
    samples = samples.empty() ? std::move(parcel) : std::move(samples) + parcel;
  }

  void repay_if_whole(int batch) {
    Held& held = held_.at(batch);
    if (!held.is_done || held.loans > 0) return;
    if (batch != own_share) post(held.lender, {Kind::repayment, held.lenders_batch}, std::move(held.samples));
    held_.erase(batch);
  }

  void take_back_own() {
    for (const std::string& parcel : std::exchange(own_repayments_, {})) workload_.take_back(parcel);
  }

  void announce(bool is_idle) {
    if (std::exchange(is_known_as_idle_, is_idle) == is_idle) return;
    for (const int neighbour : neighbours_) post(neighbour, {is_idle ? Kind::idle : Kind::busy, 0}, {});
  }

  void post(int to, const Trailer& trailer, std::string parcel) {
    parcel += bytes::of(&trailer);
    transport_.post(to, std::move(parcel));
  }

  void read_messages() {
    while (std::optional<Transport::Posted> message = transport_.poll_posted()) {
      std::string& parcel = message->bytes;
      std::string_view end = std::string_view(parcel).substr(parcel.size() - sizeof(Trailer));
      const auto trailer = bytes::take<Trailer>(end);
      parcel.resize(parcel.size() - sizeof(Trailer));
      receive(message->from, trailer, std::move(parcel));
    }
  }

  void receive(int from, const Trailer& trailer, std::string parcel) {
    switch (trailer.kind) {
      case Kind::idle:
        idle_neighbours_.push_back(from);
        break;
      case Kind::busy:
        std::erase(idle_neighbours_, from);
        break;
      case Kind::loan:
        held_[++last_batch_] = {from, trailer.batch, std::move(parcel)};
        waiting_.push_back(last_batch_);
        break;
      case Kind::repayment:
        if (trailer.batch == own_share) {
          own_repayments_.push_back(std::move(parcel));
        } else {
          add_samples(trailer.batch, std::move(parcel));
        }
        --held_.at(trailer.batch).loans;
        repay_if_whole(trailer.batch);
    }
  }

  /// Once the share is settled it stays so. When every rank's is, no parcel can be under way.
  bool is_settled() const { return !held_.contains(own_share); }
  bool has_decided() const { return result_ != Vote::working; }

  void vote() {
    if (has_decided()) return;
    is_halting_ = is_halting_ || calls_halt_();
    if (!is_vote_open_) {
      const Vote own = is_settled() ? Vote::settled : Vote::working;
      transport_.start_max(static_cast<int>(is_halting_ ? Vote::halting : own));
    }
    const std::optional<int> result = transport_.poll_max();
    is_vote_open_ = !result;
    if (result) result_ = static_cast<Vote>(*result);
  }

  /// A rank enters the last vote when its samples are back and its messages have been received. It goes on
  /// passing parcels back until all have entered, so that no message is left over for the next round.
  void bring_all_home() {
    if (present_ != no_batch) {
      has_dropped_work_ = true;
      put_down();
    }
    wait_until([&] { return is_settled() && transport_.are_posts_received(); });
    transport_.start_max(0);
    wait_until([&] { return transport_.poll_max().has_value(); });
    wait_until([&] { return transport_.are_posts_received(); });
  }

  void wait_until(const std::function<bool()>& condition) {
    for (;; transport_.rest()) {
      do {
        for (const int batch : std::exchange(waiting_, {})) {
          has_dropped_work_ = held_.at(batch).is_done = true;
          repay_if_whole(batch);
        }
        read_messages();
      } while (!waiting_.empty());
      take_back_own();
      if (condition()) return;
    }
  }

  Transport& transport_;
  Workload& workload_;
  const std::function<bool()>& calls_halt_;
  std::set<int> neighbours_;
  std::deque<int> idle_neighbours_;  ///< the one that has waited longest comes first
  std::map<int, Held> held_{{own_share, {}}};
  int last_batch_ = own_share;
  int present_ = own_share;
  std::deque<int> waiting_;
  std::vector<std::string>
      own_repayments_;  ///< kept until a pause, since a variant may have moved the samples
  Vote result_ = Vote::working;
  bool is_vote_open_ = false;
  bool is_halting_ = false;
  bool is_known_as_idle_ = false;
  bool has_dropped_work_ = false;
};

}  // namespace

bool advance_together(const Ranks& ranks, Workload& workload, const std::function<bool()>& calls_halt) {
  if (ranks.size() == 1) return workload.advance([&](int /*useful_ranks*/) { return !calls_halt(); });
  const bool has_finished = Balancer(*ranks.transport(), workload, calls_halt).run();
  // This also keeps a quick rank's next messages from a rank that is still in its last vote.
  return !ranks.any(!has_finished);
}

}  // namespace covey
