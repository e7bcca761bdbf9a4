#include "cluster/capacity.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

#include "cluster/job.hpp"
#include "covey/base/error.hpp"

namespace covey::app {
namespace {

constexpr double unlimited = HUGE_VAL;

std::string bytes_text(double bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1024;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

double proc_bytes(const char* file, std::string_view field, double fallback) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(field)) return 1024 * std::stod(line.substr(field.size()));
  }
  return fallback;
}

/// The tightest limit of this process's control groups, which is how Slurm and containers confine it.
double control_group_limit() {
  double least = unlimited;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::filesystem::path root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (auto group = std::filesystem::path(line.substr(line.find('/'))).relative_path();;
         group = group.parent_path()) {
      std::ifstream file(root / group / (unified ? "memory.max" : "memory.limit_in_bytes"));
      if (double limit = 0; file >> limit) least = std::min(least, limit);
      if (group.empty()) break;
    }
  }
  return least;
}

double free_host_bytes(const Machine& machine) {
  const double of_node =
      std::min(proc_bytes("/proc/meminfo", "MemAvailable:", unlimited), control_group_limit());
  double own = of_node / machine.ranks_on_host;
  if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    own = std::min(own, static_cast<double>(limit.rlim_cur) - proc_bytes("/proc/self/status", "VmSize:", 0));
  }
  return std::max(own, 0.0);
}

}  // namespace

std::string objection_to_batch(const Deck& deck, const Machine& machine, std::int64_t batch_size,
                               int copies) {
  const auto samples =
      copies * static_cast<double>(Round::next(deck.samples, world().size(), batch_size).share(0).size);
  const Variant variant = deck.loop.variant;
  const int maps = variant == Variant::compacted || variant == Variant::reordered ? 16 : 4;
  const double planes = samples * static_cast<double>(deck.sample_bytes() + maps);
  // A file's columns are held twice while they are passed on.
  const double columns =
      deck.sample_file ? 16 * samples * static_cast<double>(deck.sample_file->values().size()) : 0;
  const auto lack = [](double needed, double own_free, const char* kind) {
    const double free = -world().max(-own_free);
    return needed <= free ? ""
                          : fmt::format("needs {} of {} on a rank, and {} is free", bytes_text(needed), kind,
                                        bytes_text(free));
  };
  const bool on_cpu = this_build().on_cpu;
  const std::string on_host = lack(columns + (on_cpu ? planes : 0), free_host_bytes(machine), "memory");
  return on_cpu || !on_host.empty() ? on_host
                                    : lack(planes, free_gpu_bytes().value_or(unlimited), "GPU memory");
}

void fit_batch_to_memory(Deck& deck, const Machine& machine) {
  constexpr std::int64_t smallest = 1 << 12;
  while (true) {
    // A default leaves half of the memory to output and checkpoints.
    const bool is_last_resort = deck.gives_batch_size() || deck.batch_size <= smallest;
    const std::string objection = objection_to_batch(deck, machine, deck.batch_size, is_last_resort ? 1 : 2);
    if (objection.empty()) return;
    if (is_last_resort) {
      throw InputError(fmt::format("{}: loop.batch_size = {}: a batch {}; give a smaller one", deck.name,
                                   deck.batch_size, objection));
    }
    deck.batch_size /= 2;
  }
}

std::unique_ptr<Study> make_fitting_study(Deck& deck, const Machine& machine) {
  fit_batch_to_memory(deck, machine);  // a refusal should not wait for a compiler
  std::unique_ptr<Study> study = make_study(deck);
  world().on_all([&] { study->try_plan(deck.loop); });
  if (!this_build().on_cpu) fit_batch_to_memory(deck, machine);
  return study;
}

void check_disk_space(const std::vector<DiskClaim>& claims) {
  world().on_root([&] {
    std::map<dev_t, double> claimed;
    for (const auto& [option, path, bytes] : claims) {
      std::error_code error;
      if (std::filesystem::is_other(path, error)) continue;
      std::filesystem::path folder =
          std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
      if (!std::filesystem::is_directory(folder, error)) folder = folder.parent_path();
      const std::filesystem::space_info space = std::filesystem::space(folder, error);
      struct stat about{};
      // Some network file systems state no size at all.
      if (error || space.capacity == 0 || ::stat(folder.c_str(), &about) != 0) continue;
      const double total = claimed[about.st_dev] += bytes;
      if (total <= static_cast<double>(space.available)) continue;
      throw InputError(
          fmt::format("{} {}: this run needs about {} on that disk, and {} is free; name another "
                      "disk, run fewer samples, or leave out --output for statistics alone",
                      option, printable(path.string()), bytes_text(total),
                      bytes_text(static_cast<double>(space.available))));
    }
  });
}

}  // namespace covey::app
