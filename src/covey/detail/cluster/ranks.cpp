#include "covey/detail/cluster/ranks.hpp"

#include <unistd.h>

#include <utility>

#include "covey/detail/base/error.hpp"

namespace covey {
namespace {

std::string sum_of_packed(std::string_view lower, std::string_view upper) {
  return (Summary::unpack(lower) += Summary::unpack(upper)).packed();
}

// A failure travels as its message, after a letter for its kind.
constexpr char bad_input = 'i';
constexpr char other_failure = 'f';

std::string failure_of(const std::function<void()>& work) try {
  work();
  return "";
} catch (const InputError& error) {
  return bad_input + std::string(error.what());
} catch (const std::exception& error) {
  return other_failure + std::string(error.what());
}

void rethrow(const std::string& failure) {
  if (failure.starts_with(bad_input)) throw InputError(failure.substr(1));
  if (!failure.empty()) throw std::runtime_error(failure.substr(1));
}

}  // namespace

std::string Ranks::broadcast(std::string message) const {
  if (transport_) transport_->broadcast(message);
  return message;
}

std::vector<std::string> Ranks::gather(std::string message) const {
  std::vector<std::string> messages;
  if (is_root()) {
    messages.push_back(std::move(message));
    for (int from = 1; from < size(); ++from) messages.push_back(transport_->receive(from));
  } else {
    transport_->send(0, message);
  }
  return messages;
}

std::string Ranks::scatter(const std::function<std::string(int)>& message_for) const {
  if (!is_root()) return transport_->receive(0);
  for (int to = 1; to < size(); ++to) transport_->send(to, message_for(to));
  return message_for(0);
}

// Up a binomial tree: MPI's own reductions need messages of one fixed size.
std::string Ranks::reduce_to_root(std::string message, const Join& join) const {
  for (int distance = 1; distance < size(); distance *= 2) {
    if (rank() % (2 * distance) != 0) {
      transport_->send(rank() - distance, message);
      break;
    }
    if (rank() + distance < size()) message = join(message, transport_->receive(rank() + distance));
  }
  return message;
}

std::string Ranks::reduce(std::string message, const Join& join) const {
  return broadcast(reduce_to_root(std::move(message), join));
}

Summary Ranks::sum(const Summary& own) const {
  if (size() == 1) return own;
  return Summary::unpack(reduce(own.packed(), sum_of_packed));
}

Summary Ranks::sum_for_root(const Summary& own) const {
  if (size() == 1) return own;
  const std::string whole = reduce_to_root(own.packed(), sum_of_packed);
  if (!is_root()) return Summary::unpack(broadcast(""));
  Summary all = Summary::unpack(whole);
  Subsample subsample = std::exchange(all.subsample, {});
  KeptValues kept = std::exchange(all.kept, {});
  broadcast(all.packed());
  all.kept = std::move(kept);
  all.subsample = std::move(subsample);
  return all;
}

Names Ranks::from_root(const Names& names) const {
  std::string message;
  for (const std::string& name : names) message += name + '\0';
  Names received;
  message = broadcast(message);
  for (std::size_t at = 0; at < message.size(); at += received.back().size() + 1)
    received.emplace_back(&message[at]);
  return received;
}

std::string host_name() {
  char name[256] = "";
  ::gethostname(name, sizeof name - 1);
  return name;
}

std::string Ranks::first_text(std::string text) const {
  return reduce(std::move(text), [](std::string_view lower, std::string_view upper) {
    return std::string(lower.empty() ? upper : lower);
  });
}

void Ranks::on_root(const std::function<void()>& work) const {
  if (size() == 1) return work();
  rethrow(broadcast(is_root() ? failure_of(work) : ""));
}

void Ranks::on_all(const std::function<void()>& work) const {
  if (size() == 1) return work();
  rethrow(first_text(failure_of(work)));
}

}  // namespace covey
