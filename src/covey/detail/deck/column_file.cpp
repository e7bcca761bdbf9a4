#include "covey/detail/deck/column_file.hpp"

#include <fmt/format.h>

#include "covey/detail/base/bytes.hpp"
#include "covey/detail/cluster/agreement.hpp"

namespace covey {

std::filesystem::path DeckFolder::file_of(const Section& section) const {
  // Other ranks need not see a file that the root reads for them.
  const auto root_has = [&](const std::filesystem::path& file) {
    std::error_code error;
    return ranks.any(ranks.is_root() && std::filesystem::exists(file, error));
  };
  std::filesystem::path file = section.text("file").value_or("");
  // A path on the command line is relative to where the command runs, as the shell completes it.
  if (!is_override(*section.find("file")) || !root_has(file)) file = path / file;
  if (!root_has(file)) section.fail("file", fmt::format("there is no file {}", printable(file.string())));
  return file;
}

ColumnFile::ColumnFile(const Section& section, const DeckFolder& folder, const Names& known,
                       std::size_t most_rows) {
  const Ranks& ranks = folder.ranks;
  const std::filesystem::path path = folder.file_of(section);
  name = printable(path.string());
  require_same_file(ranks, path);
  Names values;
  Names spellings;
  std::string planes;
  ranks.on_root([&] {
    const auto reader = (is_hdf5_file(path) ? open_samples_hdf5 : open_samples_csv)(path, known);
    if (std::cmp_greater(reader->rows, most_rows))
      section.fail("file", fmt::format("its {} rows are beyond the limit of {}", reader->rows, most_rows));
    const std::vector<double> numbers = reader->read({0, reader->rows});
    planes = bytes::of(numbers.data(), numbers.size());
    values = reader->values;
    spellings = reader->titles;
    paths = reader->linked_files;
    ignored = reader->ignored;
    doubts = reader->doubts;
  });
  paths.push_back(path);
  values = ranks.from_root(values);
  spellings = ranks.from_root(spellings);
  ignored = ranks.from_root(ignored);
  planes = ranks.broadcast(planes);
  std::string_view rest = planes;
  for (std::size_t k = 0; k < values.size(); ++k) {
    titles[values[k]] = spellings[k];
    std::vector<double>& column = columns[values[k]];
    column.resize(planes.size() / sizeof(double) / values.size());
    bytes::take(rest, column.data(), column.size());
  }
}

const std::vector<double>& ColumnFile::named_by(const Section& section, std::string_view key) const {
  const auto column = columns.find(section.text(key).value_or(""));
  if (column != columns.end()) return column->second;
  section.fail(key,
               fmt::format("{} has no such column{}", name,
                           ignored.empty() ? "" : "; the unused ones are " + printable(joined(ignored))));
}

}  // namespace covey
