#include "machine/host_facts.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "machine/tuning_variables.hpp"

namespace covey::app {
namespace {

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::ifstream stream(file);
  std::getline(stream, line);
  return line;
}

/// The entries of a folder that are this word and a number.
std::set<std::filesystem::path> numbered(const std::filesystem::path& folder, std::string_view word) {
  std::set<std::filesystem::path> found;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(word) && std::isdigit(static_cast<unsigned char>(name[word.size()])) != 0)
      found.insert(entry.path());
  }
  return found;
}

}  // namespace

std::string cpu_model() {
  std::ifstream cpus("/proc/cpuinfo");
  std::string implementer;
  for (std::string line; std::getline(cpus, line);) {
    std::string value(trimmed(line.substr(line.find(':') + 1)));
    if (line.starts_with("model name")) return value;
    // Linux gives an Arm CPU no name, only the numbers of its maker and its design.
    if (line.starts_with("CPU implementer")) implementer = value;
    if (line.starts_with("CPU part"))
      return fmt::format("Arm CPU (implementer {}, part {})", implementer, value);
  }
  return "CPU";
}

std::string operating_system() {
  utsname system{};
  ::uname(&system);
  return fmt::format("{} {} {}", system.sysname, system.release, system.machine);
}

std::string gpu_driver() {
  return first_line("/sys/module/nvidia/version") + first_line("/sys/module/amdgpu/version");
}

Topology node_topology() {
  const std::filesystem::path system = "/sys/devices/system";
  Topology topology;
  std::set<std::string> sockets;
  std::set<std::string> cores;
  for (const auto& cpu : numbered(system / "cpu", "cpu")) {
    ++topology.hardware_threads;
    sockets.insert(first_line(cpu / "topology/physical_package_id"));
    cores.insert(first_line(cpu / "topology/thread_siblings_list"));
  }
  topology.sockets = static_cast<int>(sockets.size() - sockets.count(""));
  topology.cores = static_cast<int>(cores.size() - cores.count(""));
  topology.numa_nodes = static_cast<int>(numbered(system / "node", "node").size());
  for (const auto& cache : numbered(system / "cpu/cpu0/cache", "index")) {
    topology.caches.push_back(fmt::format("L{} {} {}", first_line(cache / "level"),
                                          first_line(cache / "type"), first_line(cache / "size")));
  }
  return topology;
}

std::map<std::string, std::string> tuning_variables() {
  std::map<std::string, std::string> variables;
  for (const char* name : tuning_variable_names) {
    if (const char* value = std::getenv(name)) variables[name] = value;
  }
  return variables;
}

std::string job_id() {
  for (const char* variable : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    if (const char* id = std::getenv(variable)) return id;
  }
  return "";
}

}  // namespace covey::app
