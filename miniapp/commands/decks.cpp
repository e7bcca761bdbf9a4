#include <fmt/format.h>

#include <fstream>

#include "commands/commands.hpp"
#include "problems/installed_files.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

/// The first sentence of the comment with which a deck begins.
std::string description_of(const std::filesystem::path& deck) {
  std::ifstream file(deck);
  std::string comment;
  for (std::string line; std::getline(file, line) && line.starts_with('#');) comment += line.substr(1);
  const std::size_t end = comment.find(". ");
  return std::string(trimmed(end == std::string::npos ? comment : comment.substr(0, end + 1)));
}

}  // namespace

int list_decks() {
  std::string text;
  for (const std::filesystem::path& deck : installed_files(installed_inputs(), ".toml"))
    text += fmt::format("{:<17} {}\n", printable(deck.stem().string()), printable(description_of(deck)));
  print_out(
      fmt::format("{}\nRun one by its name, as in: covey run pendulum\nTo change one, copy it from {}\n",
                  text, printable(installed_inputs().string())));
  return exit_done;
}

}  // namespace covey::app
