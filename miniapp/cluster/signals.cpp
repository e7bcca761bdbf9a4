#include "cluster/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

#include "cluster/job.hpp"
#include "covey/detail/codegen/compiler_process.hpp"
#include "covey/detail/io/output_file.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

using Clock = std::chrono::steady_clock;

/// When the first request to stop came; the clock's epoch if none has.
std::atomic<Clock::time_point> requested_at;

void tidy_up() {
  remove_unfinished_files();
  codegen::abandon_compilation();
}

void tidy_up_and_end(int signal) {
  tidy_up();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void enforce(const EarlyEnd& end, bool speaks, const std::future<void>& lifted) {
  using namespace std::chrono_literals;
  while (!stop_requested()) {
    if (lifted.wait_for(50ms) == std::future_status::ready) return;
  }
  // A launcher ends the rest as soon as one exits, so the speaker gets a start.
  if (lifted.wait_until(requested_at.load() + (speaks ? 3000ms : 3500ms)) == std::future_status::ready)
    return;
  tidy_up();
  if (speaks) print_error("covey: " + end.message + '\n');
  ::_exit(end.status);
}

}  // namespace

void tidy_up_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGUSR1}) {
    // What the caller ignores, as nohup does, stays ignored.
    struct sigaction present{};
    ::sigaction(signal, nullptr, &present);
    if (present.sa_handler == SIG_DFL) std::signal(signal, tidy_up_and_end);
  }
}

void listen_for_stop_signals() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) {
    if (!stop_requested()) requested_at = Clock::now();
  };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

bool stop_requested() { return requested_at.load() != Clock::time_point(); }

StopDeadline::StopDeadline(EarlyEnd end)
    : watcher_(
          std::async(std::launch::async, enforce, std::move(end), speaks_for_job(), lifted_.get_future())) {}

StopDeadline::~StopDeadline() { lifted_.set_value(); }

}  // namespace covey::app
