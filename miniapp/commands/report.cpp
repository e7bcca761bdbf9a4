#include <fmt/format.h>

#include "cluster/job.hpp"
#include "commands/commands.hpp"
#include "covey/detail/base/error.hpp"
#include "covey/detail/io/line_reader.hpp"
#include "output/console.hpp"
#include "output/report_files.hpp"
#include "pages/comparison_page.hpp"
#include "pages/costs_page.hpp"
#include "pages/timings_csv.hpp"
#include "problems/installed_files.hpp"
#include "process/streams.hpp"

namespace covey::app {
namespace {

constexpr std::size_t most_bytes = std::size_t{16} << 20;

struct SavedFiles {
  std::vector<Measurements> measurements;
  std::vector<BenchmarkRows> benchmarks;
};

void read_saved(const std::string& path, SavedFiles& files) {
  LineReader reader(path);
  const std::string text = reader.rest(most_bytes);
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", reader.name(), cause));
  };
  try {
    const Json saved = parse_json(text);
    if (BenchmarkRows::is_one(saved)) return files.benchmarks.push_back({path, saved});
    if (const int format = saved.at("format"); format > report_format) {
      throw std::invalid_argument(
          fmt::format("its format is {}, and this covey reads up to {}", format, report_format));
    }
    files.measurements.emplace_back(path, saved);
  } catch (const Json::exception& error) {
    throw refuse("this is no card or report of covey: " + cause_of(error));
  } catch (const std::invalid_argument& error) {
    throw refuse(error.what());
  }
}

Names files_without_reference(const SavedFiles& saved, const SavedFiles& references) {
  Names known;
  for (const Measurements& reference : references.measurements) {
    for (const Merit& merit : reference.merits) known.push_back(merit.name());
  }
  Names warnings;
  for (const Measurements& file : saved.measurements) {
    if (std::ranges::any_of(file.merits, [&](const Merit& merit) { return contains(known, merit.name()); }))
      continue;
    warnings.push_back(printable(file.name) +
                       " has no figure of merit of a size that the reference results have; covey card "
                       "--section merit measures those");
  }
  return warnings;
}

}  // namespace

int report(const Names& files, bool with_references, std::filesystem::path html, std::filesystem::path csv) {
  if (files.empty() && !with_references)
    throw InputError("FILE is required, or --reference; see covey report --help");
  if (csv.empty() && lower_case(html.extension().string()) == ".csv") std::swap(html, csv);
  if (lower_case(html.extension().string()) == ".json")
    throw InputError("--output " + printable(html.string()) +
                     ": report writes a page, so name a file that ends in .html");
  SavedFiles saved;
  for (const std::string& file : files) read_saved(file, saved);
  if (!saved.measurements.empty() && !saved.benchmarks.empty()) {
    throw InputError(
        fmt::format("{} is a benchmark suite's, and {} is a card or report: report each kind by itself",
                    printable(saved.benchmarks[0].name), printable(saved.measurements[0].name)));
  }
  if (!saved.benchmarks.empty() && !csv.empty())
    throw InputError(
        "--csv is for cards and reports; the benchmark suite writes its own with --benchmark_format=csv");
  Paths inputs(files.begin(), files.end());
  SavedFiles references;
  if (with_references) {
    for (const std::filesystem::path& file : installed_files(installed_inputs() / "reference", ".json")) {
      read_saved(file, references);
      inputs.push_back(file);
    }
    warn_of(files_without_reference(saved, references));
  }
  Targets targets(world(), inputs);
  targets.check("--output", html);
  targets.check("--csv", csv);
  const Page page = saved.benchmarks.empty() ? comparison_page(saved.measurements, references.measurements)
                                             : costs_page(saved.benchmarks);
  const auto html_file = finished_file(html, as_html(page));
  std::vector<Measurements> all = saved.measurements;
  all.insert(all.end(), references.measurements.begin(), references.measurements.end());
  const auto csv_file = finished_file(csv, timings_csv(all));
  if (html_file) html_file->commit();
  if (csv_file) csv_file->commit();
  print_out(as_text(page));
  for (const std::string& difference : differences_in_work(saved.measurements))
    warn("warning: " + printable(difference));
  return exit_done;
}

}  // namespace covey::app
