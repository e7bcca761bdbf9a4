#include "covey/detail/io/csv_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "covey/detail/ensemble/schema.hpp"

namespace covey {
namespace {

constexpr std::size_t widest_cell = 32;

char* put(char* at, std::string_view text) {
  at = std::ranges::copy(text, at).out;
  *at = ',';
  return at + 1;
}

template <class Number>
  requires std::is_arithmetic_v<Number>
char* put(char* at, Number value) {
  if (std::isnan(value)) return put(at, "nan");
  at = std::to_chars(at, at + widest_cell, value).ptr;
  *at = ',';
  return at + 1;
}

/// Writes a row's cell and a comma at an address, and returns the address after them.
using CellWriter = std::function<char*(char* at, std::size_t row)>;

template <class T>
CellWriter writer_of(const T* values, Role role, bool may_be_absent, const Names& stops) {
  const std::string* stop_names = stops.data();
  return [=](char* at, std::size_t row) {
    const T value = values[row];
    if constexpr (std::is_same_v<T, Status>) {
      return put(at, name_of(value));
    } else if constexpr (std::is_integral_v<T>) {
      return role == Role::stop ? put(at, stop_names[value]) : put(at, value);
    } else {
      return may_be_absent && std::isnan(value) ? put(at, "") : put(at, value);
    }
  };
}

}  // namespace

std::string csv_text_cell(const std::string& name) {
  const bool formula = name.find_first_of("=+-@\t\r") == 0;
  if (!formula && name.find_first_of(",\"\r\n") == std::string::npos) return name;
  std::string cell = formula ? "\"'" : "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string results_csv_header(const Layout& layout) {
  std::string header;
  for (const SchemaColumn& column : schema_of(layout)) header += csv_text_cell(column.name) + ',';
  header.back() = '\n';
  return header;
}

template <class Real>
std::string results_csv_rows(const Layout& layout, const HostSamples<Real>& samples, std::size_t begin,
                             std::size_t end) {
  std::size_t row_bytes = 0;
  Names stops{""};
  for (const std::string& name : layout.stops) row_bytes += stops.emplace_back(csv_text_cell(name)).size();
  std::vector<Role> subjects;
  for_each_sensitivity(layout, [&](Role role, std::size_t, std::size_t) { subjects.push_back(role); });
  std::vector<CellWriter> writers;
  for_each_column(layout, column_use::result, [&](const ColumnKind& kind, std::size_t position) {
    row_bytes += widest_cell;
    if (kind.role == Role::index) {
      writers.emplace_back([&](char* at, std::size_t i) {
        return put(at, samples.batch.index_at(static_cast<std::int64_t>(i)));
      });
      return;
    }
    const Role subject = kind.role == Role::sensitivity ? subjects[position] : kind.role;
    const bool may_be_absent =
        subject == Role::saved || subject == Role::output || subject == Role::objective;
    visit_column(samples, kind.role, position, [&](const auto& values) {
      writers.push_back(writer_of(values.data(), kind.role, may_be_absent, stops));
    });
  });
  std::string text((end - begin) * row_bytes, '\0');
  char* at = text.data();
  for (std::size_t i = begin; i < end; ++i) {
    for (const CellWriter& write : writers) at = write(at, i);
    at[-1] = '\n';
  }
  text.resize(at - text.data());
  return text;
}

template std::string results_csv_rows(const Layout&, const HostSamples<double>&, std::size_t, std::size_t);
template std::string results_csv_rows(const Layout&, const HostSamples<float>&, std::size_t, std::size_t);

}  // namespace covey
