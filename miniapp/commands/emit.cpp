#include <fmt/format.h>

#include <cctype>

#include "commands/commands.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/codegen/emitted_header.hpp"
#include "covey/detail/io/output_file.hpp"
#include "covey/detail/run/compile.hpp"
#include "output/console.hpp"

namespace covey::app {
namespace {

/// The ending keeps it from being a keyword.
std::string function_name(const std::filesystem::path& header) {
  std::string name;
  for (const unsigned char letter : header.stem().string() + "_model") {
    if (std::isalpha(letter) != 0 || (std::isdigit(letter) != 0 && !name.empty())) {
      name += static_cast<char>(letter);
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  return name;
}

}  // namespace

int emit(const RunOptions& options) {
  const RunSpec deck = options.read();
  if (!deck.equations) {
    throw InputError(deck.message(
        fmt::format("emit is for typed equations, and the {} model is in C++ already", deck.model)));
  }
  Targets(deck.ranks, deck.input_files).check("--output", options.output);
  const std::string name = function_name(options.output);
  const std::string header = codegen::emitted_header(request_of(deck, deck.loop.variant), name);
  if (deck.ranks.is_root()) {
    OutputFile file(options.output);
    file.write(header);
    file.finish();
    file.commit();
  }
  print_field("emitted", fmt::format("covey::emitted::{}() in {}", name, printable(options.output.string())));
  return exit_done;
}

}  // namespace covey::app
