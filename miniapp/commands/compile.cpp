#include "covey/detail/run/compile.hpp"

#include <fmt/format.h>

#include "commands/commands.hpp"
#include "output/console.hpp"

namespace covey::app {

// Kokkos is not started, since a login node may have no GPU.
int compile(const RunOptions& options) {
  const RunSpec deck = options.read();
  print_problem(deck);
  if (deck.needs_compiler()) {
    print_field("compiled", printable(compile_equations(deck, compile_notice()).string()));
  } else {
    print_field("compiled", fmt::format("nothing: the {} model is built in", deck.model));
  }
  return exit_done;
}

}  // namespace covey::app
