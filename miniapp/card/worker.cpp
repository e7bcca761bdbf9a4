#include "card/worker.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>
#include <thread>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "machine/affinity.hpp"

namespace covey::app {

Worker::Worker(Names command) {
  // A socket, because unlike a pipe it can be written to without a SIGPIPE when the worker has died.
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open a channel to a worker");
  }
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  int error = 0;
  with_startup_affinity(
      [&] { error = ::posix_spawnp(&process_, arguments[0], &actions, nullptr, arguments.data(), environ); });
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  channel_ = error == 0 ? ::fdopen(ends[0], "r") : nullptr;
  if (channel_ == nullptr) {
    ::close(ends[0]);
    throw std::system_error(error, std::generic_category(), "cannot start " + printable(command[0]));
  }
}

Worker::~Worker() {
  std::fclose(channel_);
  // The end of its input tells it to leave. It gets some time to save its compile cache.
  constexpr double patience = 10;
  for (const Stopwatch waiting; ::waitpid(process_, nullptr, WNOHANG) == 0;) {
    if (waiting.seconds() > patience) ::kill(process_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::optional<std::string> Worker::read_line() {
  std::string line;
  for (int letter = std::fgetc(channel_); letter != '\n'; letter = std::fgetc(channel_)) {
    if (letter == EOF || line.size() > limits::line_bytes) return std::nullopt;
    line += static_cast<char>(letter);
  }
  return line;
}

Json Worker::ask(const Json& request) {
  const std::string line = request.dump() + '\n';
  const bool sent = ::send(::fileno(channel_), line.data(), line.size(), MSG_NOSIGNAL) == std::ssize(line);
  const std::optional<std::string> text = sent ? read_line() : std::nullopt;
  if (!text) throw std::runtime_error("its process ended without an answer");
  Json answer = Json::parse(*text, nullptr, false);
  if (!answer.is_object()) throw std::runtime_error("it answered " + in_quotes(*text));
  if (answer.contains("error")) throw std::runtime_error(printable(answer["error"].get<std::string>()));
  return answer;
}

}  // namespace covey::app
