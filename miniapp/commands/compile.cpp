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
  std::vector<codegen::Request> requests = requests_of_objective(deck);
  if (deck.needs_compiler()) requests.insert(requests.begin(), request_of(deck, deck.loop.variant));
  Names files;
  for (const codegen::Request& request : requests) {
    const codegen::CachedModel model = cached_model_of(request, deck.loop.variant);
    model.prepare(deck.ranks, compile_notice());
    if (!contains(files, model.path().string())) files.push_back(model.path().string());
  }
  for (const std::string& file : files) print_field("compiled", printable(file));
  if (files.empty()) print_field("compiled", fmt::format("nothing: the {} model is built in", deck.model));
  return exit_done;
}

}  // namespace covey::app
