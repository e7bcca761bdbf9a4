#include "cluster/job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "cluster/launcher.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/base/text.hpp"
#include "process/exit_status.hpp"
#include "process/streams.hpp"

#ifdef COVEY_HAS_MPI
#include "cluster/failure.hpp"
#endif

namespace covey::app {
namespace {

Ranks all_ranks;

/// Whether this process gives the messages: by the launcher's word, until the ranks have joined.
bool& speaks() {
  static bool is_first = launched().value_or(Launched{0, 0}).rank == 0;
  return is_first;
}

#ifdef COVEY_HAS_MPI
MPI_Comm failure_channel = MPI_COMM_NULL;

void join() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_dup(MPI_COMM_WORLD, &failure_channel);
  set_world(ranks_of(MPI_COMM_WORLD));
}

/// Some launchers answer an abort by killing every rank, and report only that signal. A batch script could
/// then not tell covey's own failure from the death of a rank, so it may name a file for the status.
void record_abort_status(int status) {
  if (const char* path = std::getenv("COVEY_ABORT_FILE")) std::ofstream(path) << status << '\n';
}

constexpr const char* advice_on_joining =
    "MPI did not join them; use the launcher of covey's own MPI, or give srun the plugin of that MPI, "
    "as with --mpi=pmix or SLURM_MPI_TYPE=pmix";
#else
void join() {}

constexpr const char* advice_on_joining = "this covey was built without MPI; build with -DCOVEY_WITH_MPI=ON";
#endif

void say(const std::string& message) {
  print_error("covey: " + message + '\n');
  flush_streams([waiting = Stopwatch()] { return waiting.seconds() > 2; });
}

}  // namespace

const Ranks& world() { return all_ranks; }

void set_world(Ranks ranks) { all_ranks = std::move(ranks); }

bool speaks_for_job() { return speaks(); }

void start_job() {
  const std::optional<Launched> launch = launched();
  if (!launch) return;
  join();
  const bool joined = world().size() > 1 || (launch->size <= 1 && launch->rank == 0);
  // A launcher that gives no size leaves its first process unaware of the others, so they must speak.
  speaks() = joined ? world().is_root() : launch->rank == (launch->size > 1 ? 0 : 1);
  ::setenv("COVEY_MPI", "0", 1);  // the card's workers inherit the launcher's variables
  if (!joined) {
    throw InputError(
        fmt::format("the launcher started {} processes, but {}. To run each by itself, set COVEY_MPI=0",
                    launch->size > 1 ? std::to_string(launch->size) : "several", advice_on_joining));
  }
  if (!speaks() && std::freopen("/dev/null", "w", stdout) == nullptr)
    throw std::runtime_error("cannot open /dev/null");
}

void end_job() {
#ifdef COVEY_HAS_MPI
  if (failure_channel == MPI_COMM_NULL) return;
  world().barrier();
  all_ranks = {};
  MPI_Finalize();
#endif
}

int fail_job(const std::string& message, int status) {
#ifdef COVEY_HAS_MPI
  if (world().size() > 1 && !all_have_failed(failure_channel)) {
    await_turn_to_speak(failure_channel);
    say(fmt::format("rank {} on {}: {}", world().rank(), printable(host_name()), message));
    record_abort_status(status);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
#endif
  if (speaks()) say(message);
#ifdef COVEY_HAS_MPI
  // Finalising would have HDF5 close a file that has failed, which can hang.
  if (world().size() > 1 && status != exit_bad_input) {
    if (speaks()) record_abort_status(status);
    MPI_Barrier(failure_channel);
    MPI_Abort(MPI_COMM_WORLD, status);
  }
#endif
  // A launcher ends the rest as soon as one exits, so the speaker of processes that never joined gets a
  // start.
  if (!speaks() && world().size() == 1) ::sleep(1);
  end_job();
  return status;
}

std::string mpi_library() {
#ifdef COVEY_HAS_MPI
  // One of the few calls that are allowed before MPI_Init.
  char text[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  MPI_Get_library_version(text, &length);
  return std::string(trimmed(text));
#else
  return "";
#endif
}

}  // namespace covey::app
