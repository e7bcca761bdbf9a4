#include <fmt/format.h>

#include "commands/commands.hpp"
#include "covey/base/error.hpp"
#include "covey/io/line_reader.hpp"
#include "output/output_file.hpp"
#include "pages/comparison_page.hpp"

namespace covey::app {
namespace {

constexpr std::size_t most_bytes = std::size_t{16} << 20;
constexpr int deepest = 32;

Measurements read_measurements(const std::string& path) {
  LineReader reader(path);
  const std::string text = reader.rest(most_bytes);
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", reader.name(), cause));
  };
  try {
    const Json saved = Json::parse(text, [&](int depth, Json::parse_event_t /*event*/,
                                             const Json& /*parsed*/) {
      return depth <= deepest
                 ? true
                 : throw std::invalid_argument(fmt::format("it is nested deeper than {} levels", deepest));
    });
    if (const int format = saved.at("format"); format > report_format) {
      throw std::invalid_argument(
          fmt::format("its format is {}, and this covey reads up to {}", format, report_format));
    }
    return {path, saved};
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw refuse("this is no card or report of covey: " + printable(cause.substr(cause.find(' ') + 1, 200)));
  } catch (const std::invalid_argument& error) {
    throw refuse(error.what());
  }
}

}  // namespace

int report(const Names& files, const std::filesystem::path& html) {
  std::vector<Measurements> measurements;
  measurements.reserve(files.size());
  for (const std::string& file : files) measurements.push_back(read_measurements(file));
  const auto html_file = OutputFiles({files.begin(), files.end()}).open("--output", html);
  const Page page = comparison_page(measurements);
  fmt::print("{}", as_text(page));
  if (html_file) {
    html_file->write(as_html(page));
    html_file->commit();
  }
  return exit_done;
}

}  // namespace covey::app
