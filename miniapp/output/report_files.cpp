#include "output/report_files.hpp"

#include <fmt/format.h>

#include "cluster/job.hpp"
#include "output/console.hpp"

namespace covey::app {

std::unique_ptr<OutputFile> finished_file(const std::filesystem::path& target, const TextWriter& write) {
  if (target.empty() || !world().is_root()) return nullptr;
  auto file = std::make_unique<OutputFile>(target);
  write([&](std::string_view text) { file->write(text); });
  file->finish();
  return file;
}

std::unique_ptr<OutputFile> finished_file(const std::filesystem::path& target, const std::string& text) {
  return finished_file(target, [&](const TextSink& sink) { sink(text); });
}

void save_failed_report(std::filesystem::path target, const TextWriter& write) {
  if (std::filesystem::is_regular_file(target)) {
    target.replace_extension(".failed.json");
    warn(fmt::format("the older report is kept; this run's is {}", printable(target.string())));
  }
  if (const auto file = finished_file(target, write)) file->commit();
}

}  // namespace covey::app
