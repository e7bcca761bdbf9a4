#include "covey/detail/io/json.hpp"

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"

namespace covey {

std::string json_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json parse_json(const std::string& text) {
  constexpr int deepest = 32;
  return Json::parse(text, [](int depth, Json::parse_event_t /*event*/, const Json& /*parsed*/) {
    return depth <= deepest
               ? true
               : throw InputError("it is nested deeper than " + std::to_string(deepest) + " levels");
  });
}

std::string cause_of(const Json::exception& error) {
  const std::string_view cause = error.what();
  return printable(cause.substr(cause.find(' ') + 1, 200));
}

}  // namespace covey
