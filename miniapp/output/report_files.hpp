#pragma once

#include <memory>

#include "covey/detail/io/output_file.hpp"
#include "covey/detail/session/statistics_report.hpp"

namespace covey::app {

/// Gives a text that may be too large to hold.
using TextWriter = std::function<void(const TextSink&)>;

/// On the root: a file with all its text on the disk, to be committed. Null elsewhere, or for an empty
/// target.
std::unique_ptr<OutputFile> finished_file(const std::filesystem::path& target, const std::string& text);
std::unique_ptr<OutputFile> finished_file(const std::filesystem::path& target, const TextWriter& write);

/// Saves the report of a failed run, if one is asked for, beside an older report rather than over it.
void save_failed_report(std::filesystem::path target, const TextWriter& write);

}  // namespace covey::app
