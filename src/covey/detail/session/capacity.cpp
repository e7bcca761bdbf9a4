#include "covey/detail/session/capacity.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

#include "covey/detail/base/build.hpp"
#include "covey/detail/base/error.hpp"

namespace covey {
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

double free_host_bytes(int ranks_on_host) {
  const double of_node =
      std::min(proc_bytes("/proc/meminfo", "MemAvailable:", unlimited), control_group_limit());
  double own = of_node / ranks_on_host;
  if (rlimit limit{}; ::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    own = std::min(own, static_cast<double>(limit.rlim_cur) - proc_bytes("/proc/self/status", "VmSize:", 0));
  }
  return std::max(own, 0.0);
}

}  // namespace

std::string objection_to_batch(const RunSpec& spec, int ranks_on_host, int ranks_on_gpu,
                               std::int64_t batch_size, int copies) {
  // A rank also holds a borrowed batch and a parcel, each of up to a quarter of a share.
  const double batches = std::max<double>(copies, spec.balances_ranks && spec.ranks.size() > 1 ? 1.5 : 1);
  const auto samples =
      batches * static_cast<double>(Round::next(spec.samples, spec.ranks.size(), batch_size).share(0).size);
  const Variant variant = spec.loop.variant;
  const int maps = variant == Variant::compacted || variant == Variant::reordered ? 16 : 4;
  const double planes = samples * static_cast<double>(spec.sample_bytes() + maps);
  // A file's columns are held twice while they are passed on.
  const double columns =
      spec.sample_file ? 16 * samples * static_cast<double>(spec.sample_file->values().size()) : 0;
  constexpr double bytes_to_list_a_column = 400;
  const double lists = bytes_to_list_a_column * static_cast<double>(spec.layout.further_columns());
  // The root gathers the kept values of all ranks.
  const double kept = spec.keeps_values() ? 8 * static_cast<double>(spec.samples.size) *
                                                static_cast<double>(spec.layout.further_columns())
                                          : 0;
  const auto lack = [&](double needed, double own_free, const char* kind) {
    const double free = -spec.ranks.max(-own_free);
    return needed <= free ? ""
                          : fmt::format("needs {} of {} on a rank, and {} is free", bytes_text(needed), kind,
                                        bytes_text(free));
  };
  const bool on_cpu = is_built_for_cpu();
  const std::string on_host =
      lack(columns + lists + kept + (on_cpu ? planes : 0), free_host_bytes(ranks_on_host), "memory");
  return on_cpu || !on_host.empty()
             ? on_host
             : lack(planes, free_gpu_bytes().value_or(unlimited) / ranks_on_gpu, "GPU memory");
}

void fit_batch_to_memory(RunSpec& spec, int ranks_on_host, int ranks_on_gpu) {
  constexpr std::int64_t smallest = 1 << 12;
  while (true) {
    // A default leaves half of the memory to output and checkpoints.
    const bool is_last_resort = spec.gives("loop.batch_size") || spec.batch_size <= smallest;
    const std::string objection =
        objection_to_batch(spec, ranks_on_host, ranks_on_gpu, spec.batch_size, is_last_resort ? 1 : 2);
    if (objection.empty()) return;
    if (is_last_resort) {
      if (const std::string of_one = objection_to_batch(spec, ranks_on_host, ranks_on_gpu, 1, 1);
          !of_one.empty()) {
        throw InputError(spec.message(fmt::format(
            "even in batches of one sample, this run {}; save fewer times, firings or sensitivities",
            of_one)));
      }
      throw InputError(spec.message(
          fmt::format("loop.batch_size = {}: a batch {}; give a smaller one", spec.batch_size, objection)));
    }
    spec.batch_size /= 2;
  }
}

void check_disk_space(const Ranks& ranks, const std::vector<DiskClaim>& claims) {
  ranks.on_root([&] {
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
                      "disk, run fewer samples, or leave out {} for statistics alone",
                      option, printable(path.string()), bytes_text(total),
                      bytes_text(static_cast<double>(space.available)),
                      option.starts_with("--") ? "--output" : "the output"));
    }
  });
}

}  // namespace covey
