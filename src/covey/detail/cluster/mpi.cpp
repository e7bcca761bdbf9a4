#include "covey/cluster/mpi.hpp"

#include <algorithm>
#include <chrono>
#include <list>
#include <thread>

#include "covey/detail/base/error.hpp"

namespace covey {
namespace {

void check(int code) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw std::runtime_error(std::string("MPI failed: ") + text);
}

/// Calls `move(offset, count)` for pieces that MPI's 32-bit counts can hold.
template <class Move>
void in_pieces(std::size_t size, Move move) {
  constexpr std::size_t piece = std::size_t{1} << 30U;
  for (std::size_t at = 0; at < size; at += piece)
    check(move(at, static_cast<int>(std::min(piece, size - at))));
}

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm original) {
    check(MPI_Comm_dup(original, &communicator_));
    check(MPI_Comm_rank(communicator_, &rank_));
    check(MPI_Comm_size(communicator_, &size_));
  }

  ~MpiTransport() override {
    int finalised = 0;
    MPI_Finalized(&finalised);
    // Freeing is collective, and an exception may be this rank's alone.
    if (finalised == 0 && std::uncaught_exceptions() == 0) MPI_Comm_free(&communicator_);
  }

  MPI_Comm communicator() const { return communicator_; }
  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void send(int to, std::string_view message) override {
    const std::uint64_t length = message.size();
    check(MPI_Send(&length, 1, MPI_UINT64_T, to, 0, communicator_));
    in_pieces(length, [&](std::size_t at, int count) {
      return MPI_Send(&message[at], count, MPI_BYTE, to, 0, communicator_);
    });
  }

  std::string receive(int from) override {
    std::uint64_t length = 0;
    check(MPI_Recv(&length, 1, MPI_UINT64_T, from, 0, communicator_, MPI_STATUS_IGNORE));
    std::string message(length, '\0');
    in_pieces(length, [&](std::size_t at, int count) {
      return MPI_Recv(&message[at], count, MPI_BYTE, from, 0, communicator_, MPI_STATUS_IGNORE);
    });
    return message;
  }

  // The synchronous mode tells the sender when a message has been received.
  void post(int to, std::string message) override {
    Outgoing& outgoing = outgoing_.emplace_back(Outgoing{std::move(message)});
    check(MPI_Issend(outgoing.bytes.data(), static_cast<int>(outgoing.bytes.size()), MPI_BYTE, to, posted_tag,
                     communicator_, &outgoing.request));
  }

  std::optional<Posted> poll_posted() override {
    // Every MPI sends a message of this size at once.
    constexpr std::size_t eager_bytes = 1024;
    const auto is_long = [](const Outgoing& outgoing) { return outgoing.bytes.size() > eager_bytes; };
    // A probe may only fetch a message, which the next one then finds.
    for (int probes = 0;; ++probes) {
      if (std::optional<Posted> message = probe()) return message;
      forget_received_posts();
      if (probes > 0 && std::ranges::none_of(outgoing_, is_long)) return std::nullopt;
      if (probes > 0) std::this_thread::yield();
    }
  }

  bool are_posts_received() override {
    forget_received_posts();
    return outgoing_.empty();
  }

  void rest() override { std::this_thread::sleep_for(std::chrono::microseconds(20)); }

  void broadcast(std::string& message) override {
    std::uint64_t length = message.size();
    check(MPI_Bcast(&length, 1, MPI_UINT64_T, 0, communicator_));
    message.resize(length);
    in_pieces(length, [&](std::size_t at, int count) {
      return MPI_Bcast(&message[at], count, MPI_BYTE, 0, communicator_);
    });
  }

  double max(double value) override {
    check(MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, communicator_));
    return value;
  }

  void start_max(int value) override {
    running_max_ = value;
    check(MPI_Iallreduce(MPI_IN_PLACE, &running_max_, 1, MPI_INT, MPI_MAX, communicator_, &request_));
  }

  std::optional<int> poll_max() override {
    int known = 0;
    check(MPI_Test(&request_, &known, MPI_STATUS_IGNORE));
    return known != 0 ? std::optional(running_max_) : std::nullopt;
  }

  void all_gather(std::int64_t own, std::span<std::int64_t> by_rank) override {
    check(MPI_Allgather(&own, 1, MPI_INT64_T, by_rank.data(), 1, MPI_INT64_T, communicator_));
  }

  void send_numbers(int to, std::span<const double> numbers) override {
    check(MPI_Send(numbers.data(), static_cast<int>(numbers.size()), MPI_DOUBLE, to, 0, communicator_));
  }

  std::size_t receive_numbers(int from, std::span<double> room) override {
    MPI_Status status;
    check(MPI_Recv(room.data(), static_cast<int>(room.size()), MPI_DOUBLE, from, 0, communicator_, &status));
    int count = 0;
    check(MPI_Get_count(&status, MPI_DOUBLE, &count));
    return count;
  }

 private:
  static constexpr int posted_tag = 100;

  struct Outgoing {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  std::optional<Posted> probe() {
    int has_arrived = 0;
    MPI_Status status;
    check(MPI_Iprobe(MPI_ANY_SOURCE, posted_tag, communicator_, &has_arrived, &status));
    if (has_arrived == 0) return std::nullopt;
    int count = 0;
    check(MPI_Get_count(&status, MPI_BYTE, &count));
    Posted message{status.MPI_SOURCE, std::string(count, '\0')};
    check(MPI_Recv(message.bytes.data(), count, MPI_BYTE, message.from, posted_tag, communicator_,
                   MPI_STATUS_IGNORE));
    return message;
  }

  void forget_received_posts() {
    outgoing_.remove_if([](Outgoing& outgoing) {
      int is_received = 0;
      check(MPI_Test(&outgoing.request, &is_received, MPI_STATUS_IGNORE));
      return is_received != 0;
    });
  }

  std::list<Outgoing> outgoing_;  ///< a list, because MPI holds their addresses
  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  MPI_Request request_ = MPI_REQUEST_NULL;
  int running_max_ = 0;
};

}  // namespace

Ranks ranks_of(MPI_Comm communicator) {
  int initialised = 0;
  MPI_Initialized(&initialised);
  if (initialised == 0) throw InputError("MPI is not initialised: call MPI_Init before covey::ranks_of");
  if (communicator == MPI_COMM_NULL) throw InputError("the communicator is MPI_COMM_NULL");
  return Ranks(std::make_shared<MpiTransport>(communicator));
}

MPI_Comm communicator_of(const Ranks& ranks) {
  const auto* transport = dynamic_cast<const MpiTransport*>(ranks.transport());
  if (transport == nullptr) throw InputError("these ranks have no communicator");
  return transport->communicator();
}

}  // namespace covey

/// The C interface finds this by its name, so that it need not load MPI for a program without ranks.
extern "C" void covey_ranks_of_fortran_handle(int handle, covey::Ranks* ranks) {
  int initialised = 0;
  MPI_Initialized(&initialised);
  *ranks = covey::ranks_of(initialised != 0 ? MPI_Comm_f2c(handle) : MPI_COMM_NULL);
}
