#include "covey/detail/codegen/compile_mode.hpp"

#include <cstdlib>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/text.hpp"

namespace covey::codegen {

CompileMode compile_mode() {
  const char* given = std::getenv("COVEY_COMPILE");
  const std::string word = lower_case(given != nullptr ? given : "");
  if (word.empty() || word == "auto") return CompileMode::automatic;
  if (word == "never") return CompileMode::never;
  if (word == "always") return CompileMode::always;
  throw InputError("COVEY_COMPILE is auto, never or always, not " + printable(given));
}

void compile_before_timing() { ::setenv("COVEY_COMPILE", "always", 0); }

}  // namespace covey::codegen
