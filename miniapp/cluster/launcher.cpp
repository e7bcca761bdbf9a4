#include "cluster/launcher.hpp"

#include <charconv>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace covey::app {
namespace {

std::optional<int> number_in(const char* variable) {
  const char* value = std::getenv(variable);
  const std::string_view text = value != nullptr ? value : "";
  int number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

}  // namespace

std::optional<Launched> launched() {
  const std::optional<int> choice = number_in("COVEY_MPI");
  if (choice == 0) return std::nullopt;
  // mpirun comes before srun, because within a Slurm job it starts its own daemons with srun.
  for (const auto& [rank, size] :
       {std::pair{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"}, std::pair{"PMI_RANK", "PMI_SIZE"},
        std::pair{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}}) {
    const std::optional<int> count = number_in(size);
    if (count == 1 && !choice) return std::nullopt;
    if (count) return Launched{number_in(rank).value_or(0), *count};
  }
  for (const char* variable : {"PMIX_RANK", "PMI_RANK", "PALS_RANKID"}) {
    if (const std::optional<int> rank = number_in(variable)) return Launched{*rank, 0};
  }
  return choice ? std::optional(Launched{0, 0}) : std::nullopt;
}

bool launched_by_mpirun() { return number_in("OMPI_COMM_WORLD_SIZE").has_value(); }

}  // namespace covey::app
