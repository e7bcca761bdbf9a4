// The C interface's calls on records.

#include "covey/detail/equations/records.hpp"

#include "covey/detail/base/limits.hpp"
#include "covey/detail/capi/plan.hpp"
#include "covey/detail/io/csv_fields.hpp"

struct covey_records {  // NOLINT(readability-identifier-naming)
  covey_records(covey::DataTable table, const char* id, const char* time)
      : checked(std::make_shared<const covey::Records>(std::move(table), id != nullptr ? id : "", time)) {
    for (const covey::DataTable::Column& column : checked->table.columns) {
      std::vector<const char*>& own =
          texts.emplace_back(column.texts.empty() ? 0 : column.numbers.size(), "");
      std::ranges::transform(column.texts, own.begin(), [](const std::string& text) { return text.c_str(); });
      columns.push_back({column.title.c_str(), column.numbers.data(), own.empty() ? nullptr : own.data()});
    }
  }

  std::shared_ptr<const covey::Records> checked;
  std::vector<std::vector<const char*>> texts;
  std::vector<covey_record_column> columns;
};

namespace covey::capi {
namespace {

const char* time_title(const char* given) { return given != nullptr ? given : "TIME"; }

DataTable::Column column_of(const covey_record_column& given, std::int64_t rows) {
  DataTable::Column column{std::string(csv::cleaned(required(given.title, "a column's title")))};
  if (given.numbers != nullptr || rows == 0) {
    column.numbers.assign(given.numbers, given.numbers + rows);
    return column;
  }
  for (const char* cell : std::span(required(given.texts, "a column's list of cells"), rows)) {
    const std::string_view text = csv::cleaned(cell != nullptr ? cell : "");
    const std::optional<csv::Number> number = text == "." ? std::nullopt : csv::parse_number(text);
    if (number && number->mark != csv::DecimalMark::comma) {
      column.numbers.push_back(number->value);
    } else {
      column.add_text(text);
    }
  }
  return column;
}

}  // namespace
}  // namespace covey::capi

int covey_read_records(const char* path, const char* id, const char* time, covey_records** records) {
  using namespace covey::capi;
  return guarded([&] {
    *required(records, "the place for the records") = nullptr;
    *records = new covey_records(covey::read_csv_table(required(path, "the path"), time_title(time)), id,
                                 time_title(time));
  });
}

int covey_make_records(const covey_record_column* columns, int count, int64_t rows, const char* id,
                       const char* time, covey_records** records) {
  using namespace covey::capi;
  return guarded([&] {
    *required(records, "the place for the records") = nullptr;
    if (rows < 0 || std::cmp_greater(rows, covey::limits::sample_rows)) {
      throw covey::InputError("records have up to " + covey::count_text(covey::limits::sample_rows) +
                              " rows, not " + covey::count_text(rows));
    }
    covey::DataTable table{"the records"};
    for (const covey_record_column& column : list_of(columns, count, "the list of columns"))
      table.columns.push_back(column_of(column, rows));
    *records = new covey_records(std::move(table), id, time_title(time));
  });
}

void covey_destroy_records(covey_records* records) { delete records; }

int covey_count_records(const covey_records* records, int64_t* rows, int64_t* subjects, int64_t* first_rows) {
  using namespace covey::capi;
  return guarded([&] {
    const covey::Records& own = *required(records, "the records")->checked;
    *required(rows, "the place for the rows") = std::ssize(own.rows);
    *required(subjects, "the place for the subjects") = std::ssize(own.courses);
    if (first_rows != nullptr) std::ranges::transform(own.courses, first_rows, &covey::Course::first_row);
  });
}

const covey_record_column* covey_record_column_at(const covey_records* records, int index) {
  const bool exists = records != nullptr && index >= 0 && index < std::ssize(records->columns);
  return exists ? &records->columns[index] : nullptr;
}

int covey_use_records(covey_plan* plan, const covey_records* records, const char* keys) {
  using namespace covey::capi;
  return guarded([&] {
    idle(plan).deck.use_records(required(records, "the records")->checked, keys != nullptr ? keys : "{}");
    plan->forget_runs();
  });
}
