#include "process/streams.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <deque>
#include <mutex>
#include <system_error>

namespace covey::app {
namespace {

struct PendingText {
  int stream;
  std::string text;
};

std::mutex mutex;
/// One queue for both streams, which so keep their order.
std::deque<PendingText> backlog;
int output_error = 0;

/// Returns true once the backlog is empty, and false if a stream has no room for so many milliseconds.
bool drain(int patience) {
  const std::scoped_lock lock(mutex);
  while (!backlog.empty()) {
    const auto& [stream, text] = backlog.front();
    pollfd room{stream, POLLOUT, 0};
    if (::poll(&room, 1, patience) <= 0) return false;
    const ssize_t written = ::write(stream, text.data(), text.size());
    if (written < 0 && (errno == EINTR || errno == EAGAIN)) return false;
    if (written < 0 && stream == STDOUT_FILENO) output_error = errno;
    if (written < 0 || backlog.front().text.erase(0, written).empty()) backlog.pop_front();
  }
  return true;
}

void print(int stream, std::string_view text) {
  {
    // A pipe that has room takes this much without blocking.
    const std::scoped_lock lock(mutex);
    for (std::size_t at = 0; at < text.size(); at += PIPE_BUF)
      backlog.push_back({stream, std::string(text.substr(at, PIPE_BUF))});
  }
  drain(0);
}

}  // namespace

void protect_streams() {
  // The next file would take the number of a closed stream, and warnings would land among its rows. What
  // holds the number instead is read-only, so writes still fail.
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDONLY);
  }
  // A broken pipe and a file size limit are then failed writes. Child processes would inherit SIG_IGN.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int /*signal*/) {});
}

void print_out(std::string_view text) { print(STDOUT_FILENO, text); }

void print_error(std::string_view text) { print(STDERR_FILENO, text); }

void flush_streams(const std::function<bool()>& gives_up) {
  while (!drain(100) && !gives_up()) {
  }
}

std::string output_failure() {
  return output_error == 0 || output_error == EPIPE ? "" : std::generic_category().message(output_error);
}

}  // namespace covey::app
