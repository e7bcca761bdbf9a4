#include "covey/detail/ensemble/compatibility.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "inputs_folder.hpp"

namespace covey {
namespace {

/// A row for each subject, with all that stands in its way.
std::string table_for_the_manual() {
  std::string text = "| this | does not work with |\n|---|---|";
  const Conflict* last = nullptr;
  for (const Conflict& conflict : conflicts()) {
    const bool opens_row = last == nullptr || last->subject != conflict.subject;
    text += opens_row
                ? fmt::format("{}\n| {} | ", last != nullptr ? " |" : "", description_of(conflict.subject))
                : "; ";
    text += description_of(conflict.obstacle);
    last = &conflict;
  }
  return text + " |\n";
}

TEST(Compatibility, IsWhatTheManualSays) {
  std::ostringstream page;
  page << std::ifstream(COVEY_INPUTS "/../docs/reference/compatibility.md").rdbuf();
  EXPECT_NE(page.str().find(table_for_the_manual()), std::string::npos) << "the page needs this table:\n"
                                                                        << table_for_the_manual();
}

TEST(Compatibility, NamesTheMethodThatStandsInTheWay) {
  const Layout layout{.states = {"x"}, .parameters = {}};
  EXPECT_EQ(objection_to(Trait::linear, {.dt = 1}, layout), "");
  EXPECT_EQ(objection_to(Trait::linear, {.scheme = Scheme::tsit5}, layout), "it is for rk4, not tsit5");
}

}  // namespace
}  // namespace covey
