#include <fmt/format.h>

#include "commands/commands.hpp"
#include "covey/base/error.hpp"
#include "covey/io/line_reader.hpp"
#include "output/output_file.hpp"
#include "pages/comparison_page.hpp"

namespace covey::app {
namespace {

constexpr std::size_t most_bytes = std::size_t{16} << 20;

Measurements read_measurements(const std::string& path) {
  LineReader reader(path);
  const std::string text = reader.rest(most_bytes);
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", reader.name(), cause));
  };
  try {
    const Json saved = parse_json(text);
    if (const int format = saved.at("format"); format > report_format) {
      throw std::invalid_argument(
          fmt::format("its format is {}, and this covey reads up to {}", format, report_format));
    }
    return {path, saved};
  } catch (const Json::exception& error) {
    throw refuse("this is no card or report of covey: " + cause_of(error));
  } catch (const std::invalid_argument& error) {
    throw refuse(error.what());
  }
}

}  // namespace

int report(const Names& files, const std::filesystem::path& html) {
  std::vector<Measurements> measurements;
  measurements.reserve(files.size());
  for (const std::string& file : files) measurements.push_back(read_measurements(file));
  Targets({files.begin(), files.end()}).check("--output", html);
  const Page page = comparison_page(measurements);
  fmt::print("{}", as_text(page));
  if (const auto file = finished_file(html, as_html(page))) file->commit();
  return exit_done;
}

}  // namespace covey::app
