#include "covey/detail/ensemble/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/base/text.hpp"

namespace covey {

OutputForm form_of_output(std::string_view text) {
  text = trimmed(text);
  const OutputForm plain{Reduction::none, text};
  const std::size_t opening = text.find('(');
  if (opening == std::string_view::npos || !text.ends_with(')')) return plain;
  const auto* name = std::ranges::find(reduction_names, trimmed(text.substr(0, opening)));
  if (name == reduction_names.end() || name->empty()) return plain;
  const std::string_view argument = text.substr(opening + 1, text.size() - opening - 2);
  int depth = 0;
  for (const char letter : argument) {
    depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
    if (depth < 0 || (depth == 0 && letter == ',')) return plain;
  }
  return {static_cast<Reduction>(name - reduction_names.begin()), trimmed(argument)};
}

std::string objection_to_event(const EventColumns& event) {
  if (event.keep < 0 || event.keep > limits::kept_firings)
    return fmt::format("an event keeps 0 to {} firings, not {}", limits::kept_firings, event.keep);
  if (event.stop_after < 0 || event.stop_after > limits::exact_count)
    return fmt::format("an event stops after 1 to {} firings, not {}", limits::exact_count, event.stop_after);
  if (event.name.find_first_of("/@") != std::string::npos)
    return "an event's name cannot have / or @, which have their own meaning in the names of columns";
  // x@1.5 is the state at a time.
  const bool is_number = event.name.find_first_not_of("0123456789+-.") == std::string::npos;
  return is_number ? fmt::format("an event's name cannot be a number, as {} is", in_quotes(event.name)) : "";
}

}  // namespace covey
