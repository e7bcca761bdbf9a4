#include "covey/detail/session/claim.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/stopwatch.hpp"
#include "covey/detail/cluster/ranks.hpp"

namespace covey {
namespace {

namespace fs = std::filesystem;

constexpr const char* pulse_name = "pulse";
constexpr std::chrono::milliseconds pulse_interval{500};
constexpr double seconds_until_dead = 10;
/// A run that is just ending may take a moment to let go.
constexpr double seconds_until_refusal = 2;

/// Equal only where process numbers mean the same. Empty if the system does not say.
std::string process_table() {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::error_code error;
  const fs::path space = fs::read_symlink("/proc/self/ns/pid", error);
  return boot.empty() || error ? "" : boot + space.string();
}

/// What the owner's file says.
struct Pulse {
  std::int64_t beats = 0;
  pid_t process = 0;
  std::string table;
  std::string description;

  static Pulse own() {
    const char* job = std::getenv("SLURM_JOB_ID");
    return {0, ::getpid(), process_table(),
            fmt::format("process {} on {}{}", ::getpid(), host_name(),
                        job != nullptr ? fmt::format(", Slurm job {}", job) : "")};
  }

  // NFS shows a change to whoever opens the file after the writer has closed it. So both open it each time.
  static Pulse read(const fs::path& path) {
    Pulse pulse;
    std::ifstream file(path);
    (file >> pulse.beats >> pulse.process).ignore();
    std::getline(std::getline(file, pulse.table), pulse.description);
    return pulse;
  }

  /// It writes in place, so that no reader finds the file empty.
  bool write(const fs::path& path) const {
    std::ofstream file(path, beats == 0 ? std::ios::out : std::ios::in | std::ios::out);
    file << fmt::format("{:20} {}\n{}\n{}\n", beats, process, table, description);
    file.close();
    return file.good();
  }

  bool is_of_a_process_that_ended_here() const {
    return !table.empty() && table == process_table() && process > 0 && ::kill(process, 0) != 0 &&
           errno == ESRCH;
  }
};

[[noreturn]] void refuse_to_write(const std::error_code& error) {
  throw InputError("cannot write it: " + error.message());
}

/// Returns once this owner has left or has been removed. Throws if it is alive.
void outlast(const fs::path& owner) {
  std::int64_t beats = Pulse::read(owner / pulse_name).beats;
  std::error_code error;
  for (Stopwatch waiting, silence; fs::exists(owner, error);
       std::this_thread::sleep_for(pulse_interval / 10)) {
    const Pulse pulse = Pulse::read(owner / pulse_name);
    if (pulse.beats > beats) {
      if (waiting.seconds() > seconds_until_refusal)
        throw InputError(fmt::format("another run is using it ({})", printable(pulse.description)));
      beats = pulse.beats;
      silence = {};
    }
    if (silence.seconds() < seconds_until_dead && !pulse.is_of_a_process_that_ended_here()) continue;
    // A second run may be removing it too.
    if (fs::remove_all(owner, error); error && silence.seconds() > seconds_until_dead + seconds_until_refusal)
      throw InputError(fmt::format("the claim of a run that has ended, {}, cannot be removed: {}",
                                   printable(owner.string()), error.message()));
  }
}

void keep_beating(const fs::path& path, const std::future<void>& released) {
  Pulse pulse = Pulse::read(path);
  while (released.wait_for(pulse_interval) == std::future_status::timeout) {
    ++pulse.beats;
    pulse.write(path);
  }
}

}  // namespace

Claim::Claim(const fs::path& folder) : folder_(folder) {
  std::random_device entropy;
  token_ = fmt::format("{:08x}{:08x}", entropy(), entropy());
  constexpr int most_rivals = 5;
  for (int rival = 0; !try_to_take(); ++rival) {
    if (rival == most_rivals) throw InputError("other runs keep claiming it");
    std::error_code error;
    const fs::directory_iterator owner(folder_ / folder_name, error);
    if (owner != fs::directory_iterator()) outlast(owner->path());
  }
  pulse_ =
      std::async(std::launch::async, keep_beating, folder_ / staging() / pulse_name, released_.get_future());
}

Claim::~Claim() {
  released_.set_value();
  pulse_.wait();
  std::error_code ignored;
  fs::remove_all(folder_ / staging(), ignored);
  fs::remove(folder_ / folder_name, ignored);  // unless the next owner is in it
}

bool Claim::try_to_take() const {
  const fs::path prepared = folder_ / fmt::format(".covey-{}.tmp", token_);
  std::error_code error;
  fs::create_directories(prepared / token_, error);
  if (!error && !Pulse::own().write(prepared / token_ / pulse_name))
    error.assign(errno, std::generic_category());
  if (!error) fs::rename(prepared, folder_ / folder_name, error);
  std::error_code ignored;
  fs::remove_all(prepared, ignored);
  // NFS may repeat a rename whose answer was lost, and report the repeat's failure.
  if (fs::exists(folder_ / staging(), ignored)) return true;
  // The owner sweeps up temporary files, the prepared folder among them.
  const bool has_rival = error == std::errc::directory_not_empty || error == std::errc::file_exists ||
                         error == std::errc::no_such_file_or_directory;
  if (error && !has_rival) refuse_to_write(error);
  return false;
}

}  // namespace covey
