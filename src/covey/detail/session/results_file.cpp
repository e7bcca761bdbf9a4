#include "covey/detail/session/results_file.hpp"

#include <algorithm>

#include "covey/detail/deck/deck.hpp"
#include "covey/detail/ensemble/schema.hpp"
#include "covey/detail/io/csv_writer.hpp"
#include "covey/detail/io/json.hpp"

namespace covey {
namespace {

/// Cuts up to `count` rows from the front of `rows`.
std::string_view take_rows(std::string_view& rows, std::int64_t count) {
  std::size_t end = 0;
  for (; count > 0 && end < rows.size(); --count) end = rows.find('\n', end) + 1;
  const std::string_view taken = rows.substr(0, end);
  rows.remove_prefix(end);
  return taken;
}

}  // namespace

std::string ResultsFile::objection_to(const std::filesystem::path& path, int ranks) {
  std::error_code error;
  const bool is_stream = std::filesystem::is_other(path, error);
  if (has_hdf5_extension(path)) return is_stream ? "HDF5 needs a regular file" : objection_to_hdf5(ranks);
  return is_stream || lower_case(path.extension().string()) == ".csv" ? ""
                                                                      : "the name must end in .csv or .h5";
}

double ResultsFile::expected_bytes(const std::filesystem::path& path, const RunSpec& spec) {
  const auto samples = static_cast<double>(spec.samples.size);
  if (has_hdf5_extension(path))
    return samples * static_cast<double>(bytes_of_sample(spec.layout, column_use::result, spec.is_float32()));
  // On the low side: only states, their sensitivities and random parameters are taken to need all their
  // digits.
  const std::size_t long_cell = spec.is_float32() ? 9 : 18;
  std::size_t row = std::to_string(spec.samples.end()).size() + name_of(Status::stopped).size();
  for_each_column(spec.layout, column_use::result, [&](const ColumnKind& kind, std::size_t position) {
    const bool is_long =
        kind.role == Role::state || kind.role == Role::sensitivity ||
        (kind.role == Role::parameter && is_random(spec.values.at(spec.layout.parameters[position])));
    row += is_long ? long_cell : 1;
  });
  return samples * static_cast<double>(row);
}

void ResultsFile::begin() {
  const Ranks& ranks = spec_.ranks;
  ranks.on_root([&] { file_ = std::make_unique<OutputFile>(path_); });
  if (!has_hdf5_extension(path_)) {
    if (file_) file_->write(results_csv_header(spec_.layout));
    return;
  }
  // Results do not depend on the loop, and so neither do the bytes of their file.
  Json resolved = parse_json(resolved_deck_text(spec_));
  resolved.erase("loop");
  const std::string temporary =
      ranks.broadcast(file_ ? std::filesystem::absolute(file_->temporary()).string() : "");
  hdf5_ = create_results_hdf5(ranks, temporary, printable(path_.string()),
                              {spec_.layout, spec_.samples, spec_.is_float32(), json_text(resolved)});
}

// In windows of whole stripes, which bound the memory: the root holds every rank's window of a CSV file.
bool ResultsFile::take(const Round& round, BatchRunner& runner, const std::function<bool()>& is_wanted) {
  const std::int64_t bytes = hdf5_ ? 12 << 20 : std::min(3 << 19, (12 << 20) / round.ranks);
  const std::int64_t rows = bytes / spec_.sample_bytes();
  const std::int64_t window = std::max<std::int64_t>(rows / round.stripe, 1) * round.stripe;
  const std::int64_t own = round.share(spec_.ranks.rank()).size;
  for (std::int64_t start = 0; start < round.share(0).size; start += window) {
    if (is_wanted && !is_wanted()) return false;
    const std::int64_t offset = std::min(start, own);
    const std::int64_t size = std::min(window, own - offset);
    if (hdf5_) {
      std::visit([&](const auto& samples) { hdf5_->write(samples); }, runner.results(offset, size));
    } else {
      write_csv(round, runner.csv_rows(offset, size));
    }
  }
  return true;
}

void ResultsFile::write_csv(const Round& round, std::string rows) {
  const Names windows = spec_.ranks.gather(std::move(rows));
  if (!file_) return;
  if (windows.size() == 1) return file_->write(windows.front());
  std::vector<std::string_view> left(windows.begin(), windows.end());
  std::string in_order;
  while (!left.front().empty()) {
    for (std::string_view& of_rank : left) in_order += take_rows(of_rank, round.stripe);
  }
  file_->write(in_order);
}

void ResultsFile::finish() {
  if (hdf5_) hdf5_->close();
  spec_.ranks.barrier();
  spec_.ranks.on_root([&] { file_->finish(); });
}

void ResultsFile::commit() {
  spec_.ranks.on_root([&] { file_->commit(); });
}

}  // namespace covey
