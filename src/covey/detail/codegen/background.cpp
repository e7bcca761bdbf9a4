#include "covey/detail/codegen/background.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>

namespace covey::codegen {
namespace {

struct ProcessIsEnding {};

/// The process in which a job is at work, or 0.
std::atomic<pid_t> busy_process = 0;
std::atomic<bool> is_ending = false;

void end_job() {
  is_ending = true;
  while (busy_process == ::getpid()) std::this_thread::sleep_for(std::chrono::microseconds(200));
}

void run_job(std::function<void(const Waiting&)> job) {
  try {
    job([] {
      if (is_ending) throw ProcessIsEnding();
    });
  } catch (const ProcessIsEnding&) {  // NOLINT(bugprone-empty-catch): nothing needs the result any more
  }
  job = {};
  busy_process = 0;
}

}  // namespace

void try_in_background(std::function<void(const Waiting&)> job) noexcept {
  if (is_ending || busy_process.exchange(::getpid()) == ::getpid()) return;
  [[maybe_unused]] static const int registered = std::atexit(end_job);
  // Signals are for the program's own threads.
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  try {
    std::thread(run_job, std::move(job)).detach();
  } catch (const std::exception&) {
    busy_process = 0;
  }
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace covey::codegen
