#include "covey/io/csv_writer.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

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

}  // namespace

std::string csv_text_cell(const std::string& name) {
  const bool formula = name.find_first_of("=+-@\t\r") == 0;
  if (!formula && name.find_first_of(",\"\r\n") == std::string::npos) return name;
  std::string cell = formula ? "\"'" : "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string results_csv_header(const Layout& layout) {
  std::string header = "sample";
  for (const std::string& name : layout.states) header += ',' + csv_text_cell(name);
  header += ",t,steps,status";
  for (const std::string& name : layout.parameters) header += ',' + csv_text_cell(name);
  if (layout.adaptive) header += ",rejected";
  if (!layout.stops.empty()) header += ",stop";
  for (const std::string& name : layout.saved_names()) header += ',' + csv_text_cell(name);
  for (const std::string& name : layout.sensitivity_names()) header += ',' + csv_text_cell(name);
  return header + '\n';
}

template <class Real>
std::string results_csv_rows(const Layout& layout, const HostSamples<Real>& samples, std::size_t begin,
                             std::size_t end) {
  std::size_t row_bytes = (samples.states.size() + samples.parameters.size() + samples.saved.size() +
                           samples.sensitivities.size() + 6) *
                          widest_cell;
  Names stops{""};
  for (const std::string& name : layout.stops) row_bytes += stops.emplace_back(csv_text_cell(name)).size();
  std::string text((end - begin) * row_bytes, '\0');
  char* at = text.data();
  for (std::size_t i = begin; i < end; ++i) {
    at = put(at, samples.batch.index_at(static_cast<std::int64_t>(i)));
    for (const auto& state : samples.states) at = put(at, state[i]);
    at = put(at, samples.t[i]);
    at = put(at, samples.steps[i]);
    at = put(at, name_of(samples.status[i]));
    for (const auto& parameter : samples.parameters) at = put(at, parameter[i]);
    if (layout.adaptive) at = put(at, samples.rejected[i]);
    if (!layout.stops.empty()) at = put(at, stops[samples.stop[i]]);
    for (const auto& saved : samples.saved) at = std::isnan(saved[i]) ? put(at, "") : put(at, saved[i]);
    for (const auto& slope : samples.sensitivities) at = put(at, slope[i]);
    at[-1] = '\n';
  }
  text.resize(at - text.data());
  return text;
}

template std::string results_csv_rows(const Layout&, const HostSamples<double>&, std::size_t, std::size_t);
template std::string results_csv_rows(const Layout&, const HostSamples<float>&, std::size_t, std::size_t);

}  // namespace covey
