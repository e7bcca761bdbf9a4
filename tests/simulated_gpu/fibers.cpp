#include "simulated_gpu/fibers.hpp"

#include <algorithm>
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string_view>

namespace covey {
namespace {

int chosen_warp_width() noexcept {
  const char* text = std::getenv("COVEY_SIMULATED_WARP");
  return text != nullptr && std::string_view(text) == "64" ? 64 : 32;
}

}  // namespace

const int warp_width = chosen_warp_width();

namespace simulated {
namespace {

namespace context = boost::context;

[[noreturn]] void diverge(const char* how) {
  std::fprintf(stderr, "simulated GPU: divergent threads: %s\n", how);
  std::abort();
}

/// Where one warp or team meets. Those who leave first may come to the next meeting while others still read
/// the minutes of the last, so there are two sets.
struct Room {
  int arrived = 0;
  unsigned meetings = 0;
  Purpose purpose = Purpose::barrier;
  std::array<Minutes, 2> minutes;
};

class Block {
 public:
  void run(int threads, const std::function<void(int)>& thread) {
    constexpr std::size_t stack_bytes = 1 << 20;
    static context::pooled_fixedsize_stack stacks(stack_bytes, 32, 32);
    size_ = threads;
    warps_.resize(std::max<std::size_t>(warps_.size(), threads / warp_width));
    fibers_.resize(threads);
    for (int rank = 0; rank < threads; ++rank) {
      fibers_[rank] = context::fiber(std::allocator_arg, stacks, [&, rank](context::fiber&& caller) {
        scheduler_ = std::move(caller);
        thread(rank);
        ++events_;
        return std::move(scheduler_);
      });
    }
    while (std::ranges::any_of(fibers_, [](const context::fiber& fiber) { return bool(fiber); })) {
      const std::uint64_t before = events_;
      for (int first = threads - warp_width; first >= 0; first -= warp_width) run_warp(first);
      if (events_ == before) diverge("some wait at a shuffle or barrier that the others never reach");
    }
  }

  const Minutes& meet(Scope scope, Purpose purpose, std::int64_t value) {
    const int size = scope == Scope::warp ? warp_width : size_;
    Room& allowed_steps = scope == Scope::warp ? warps_[running_ / warp_width] : team_;
    const unsigned meeting = allowed_steps.meetings;
    Minutes& minutes = allowed_steps.minutes[meeting % 2];
    if (allowed_steps.arrived == 0) {
      allowed_steps.purpose = purpose;
      minutes.values.resize(size);
    }
    if (allowed_steps.purpose != purpose) diverge("they wait at shuffles or barriers of different kinds");
    minutes.values[running_ % size] = value;
    ++events_;
    if (++allowed_steps.arrived == size) close(allowed_steps, minutes);
    while (allowed_steps.meetings == meeting) scheduler_ = std::move(scheduler_).resume();
    return minutes;
  }

 private:
  static void close(Room& allowed_steps, Minutes& minutes) {
    minutes.sums_before.assign(minutes.values.size() + 1, 0);
    std::inclusive_scan(minutes.values.begin(), minutes.values.end(), minutes.sums_before.begin() + 1);
    minutes.largest = std::ranges::max(minutes.values);
    allowed_steps.arrived = 0;
    ++allowed_steps.meetings;
  }

  /// Until none of its threads can go on. They run from the last, so that nothing works by their order alone.
  void run_warp(int first) {
    for (std::uint64_t before = events_ - 1; before != events_;) {
      before = events_;
      for (running_ = first + warp_width - 1; running_ >= first; --running_) {
        if (fibers_[running_]) fibers_[running_] = std::move(fibers_[running_]).resume();
      }
    }
  }

  std::vector<context::fiber> fibers_;
  context::fiber scheduler_;
  std::vector<Room> warps_;
  Room team_;
  int size_ = 0;
  int running_ = 0;
  std::uint64_t events_ = 0;
};

Block block;

}  // namespace

const Minutes& meet(Scope scope, Purpose purpose, std::int64_t value) {
  return block.meet(scope, purpose, value);
}

void run_block(int threads, const std::function<void(int)>& thread) { block.run(threads, thread); }

}  // namespace simulated
}  // namespace covey
