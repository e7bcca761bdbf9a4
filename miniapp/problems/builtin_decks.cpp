#include "problems/builtin_decks.hpp"

#include "builtin_deck_texts.hpp"
#include "cluster/job.hpp"
#include "covey/detail/base/error.hpp"

namespace covey::app {
namespace {

RunSpec resolved(Deck deck, const std::vector<Override>& overrides) {
  for (const Override& setting : overrides) deck.set(setting);
  return deck.resolve();
}

}  // namespace

RunSpec read_builtin_deck(std::string_view name, const std::vector<Override>& overrides) {
  for (const auto& [builtin, text] : builtin_decks) {
    if (builtin == name)
      return resolved(Deck::from_text(std::string(text), "built-in " + std::string(name), {}, world()),
                      overrides);
  }
  throw InputError("there is no built-in deck " + in_quotes(name));
}

RunSpec read_deck(const std::filesystem::path& path, const std::vector<Override>& overrides) {
  return resolved(Deck::from_file(path, world()), overrides);
}

}  // namespace covey::app
