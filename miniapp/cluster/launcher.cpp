#include "cluster/launcher.hpp"

#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

namespace covey::app {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  int number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// A command that is typed into `srun --pty bash` has the variables of a whole step, whose other tasks will
/// never join it. Only an interactive shell has a terminal and gives each command a process group.
bool is_typed_into_slurm_shell() {
  const std::optional<int> task = number_in("SLURM_TASK_PID");
  return is_set("SLURM_PTY_PORT") && task && ::getpgid(*task) != ::getpgrp() && std::ifstream("/dev/tty");
}

/// Slurm's Cray plugin gives every task the variables of PALS, and names the application JOB.STEP.
bool pals_is_slurms() {
  const char* application = std::getenv("PALS_APID");
  const char* job = std::getenv("SLURM_JOB_ID");
  return application != nullptr && job != nullptr &&
         std::string_view(application).starts_with(std::string(job) + '.');
}

/// A launcher inherits the variables of the Slurm step in which it runs, so Slurm's own count least.
std::optional<Launched> from_environment() {
  if (const std::optional<int> size = number_in("OMPI_COMM_WORLD_SIZE"))
    return Launched{number_in("OMPI_COMM_WORLD_RANK").value_or(0), *size};

  const bool is_typed = is_typed_into_slurm_shell();
  // Slurm's PMI-2 and Cray plugins set PMI_JOBID, and MPICH's Hydra sets MPI_LOCALNRANKS.
  const bool pmi_is_slurms = is_set("SLURM_PROCID") && is_set("PMI_JOBID") && !is_set("MPI_LOCALNRANKS");
  const std::optional<int> pmi_rank = is_typed && pmi_is_slurms ? std::nullopt : number_in("PMI_RANK");
  const int pmi_size = number_in("PMI_SIZE").value_or(0);
  if (pmi_rank && pmi_size > 1) return Launched{*pmi_rank, pmi_size};

  const char* pmix_job = std::getenv("PMIX_NAMESPACE");
  const bool pmix_is_slurms = pmix_job != nullptr && std::string_view(pmix_job).starts_with("slurm.pmix.");
  const std::optional<int> pmix_rank = pmix_is_slurms ? std::nullopt : number_in("PMIX_RANK");
  const std::optional<int> pals_rank = is_typed || pals_is_slurms() ? std::nullopt : number_in("PALS_RANKID");
  for (const std::optional<int>& rank : {pals_rank, pmix_rank, number_in("PMI_ID")}) {
    if (rank) return Launched{*rank, 0};
  }
  if (pmi_rank) return Launched{*pmi_rank, pmi_size};

  const std::optional<int> tasks = number_in("SLURM_STEP_NUM_TASKS");
  if (!tasks || is_typed) return std::nullopt;
  return Launched{number_in("SLURM_PROCID").value_or(0), *tasks};
}

}  // namespace

std::optional<Launched> launched() {
  const std::optional<int> choice = number_in("COVEY_MPI");
  if (choice == 0) return std::nullopt;
  const std::optional<Launched> launch = from_environment();
  if (choice) return launch.value_or(Launched{0, 0});
  return launch && launch->size != 1 ? launch : std::nullopt;
}

bool launched_by_mpirun() { return number_in("OMPI_COMM_WORLD_SIZE").has_value(); }

}  // namespace covey::app
