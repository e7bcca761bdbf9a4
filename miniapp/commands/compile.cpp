#include "covey/detail/run/compile.hpp"

#include <fmt/format.h>

#include "commands/commands.hpp"
#include "covey/detail/session/batch_objective.hpp"
#include "output/console.hpp"

namespace covey::app {

// Kokkos is not started, since a login node may have no GPU.
int compile(const RunOptions& options) {
  const RunSpec deck = options.read();
  print_problem(deck);
  std::vector<RunSpec> runs{deck};
  if (deck.layout.has_loss) runs.push_back(spec_of_objective(deck));
  std::erase_if(runs, [](const RunSpec& run) { return !run.needs_compiler(); });
  for (const RunSpec& run : runs)
    print_field("compiled", printable(compile_equations(run, compile_notice()).string()));
  if (runs.empty()) print_field("compiled", fmt::format("nothing: the {} model is built in", deck.model));
  return exit_done;
}

}  // namespace covey::app
