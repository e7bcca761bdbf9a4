#include "covey/detail/codegen/emitted_header.hpp"

#include <fmt/format.h>

#include "covey/detail/base/error.hpp"
#include "covey/detail/base/hash.hpp"
#include "covey/detail/codegen/gpu_source.hpp"
#include "covey/detail/codegen/printer.hpp"

namespace covey::codegen {
namespace {

// Each `spelt` gives a C++ initialiser of its argument.

/// Every byte that could mean something to a compiler is an octal escape, so the text stays text.
std::string spelt(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += is_plain       ? std::string(1, static_cast<char>(byte))
               : byte == '\n' ? "\\n\"\n\""
                              : fmt::format("\\{:03o}", byte);
  }
  return fmt::format("std::string({}\", {})", literal, text.size());
}

std::string spelt(double number) { return fmt::format("double({})", number_literal(number, false)); }
std::string spelt(Trigger trigger) { return fmt::format("Trigger({})", static_cast<int>(trigger)); }
std::string spelt(const SourceText& source) { return fmt::format("SourceText{{{}}}", spelt(source.text)); }

std::string spelt(const Amount& amount) {
  return std::visit([](const auto& value) { return spelt(value); }, amount);
}

std::string spelt(const std::optional<Amount>& amount) { return amount ? spelt(*amount) : "std::nullopt"; }

std::string spelt(const StopText& stop);
std::string spelt(const EventText& event);
std::string spelt(const TableText& table);

template <class Item>
std::string spelt(const std::vector<Item>& items) {
  std::string list = "{";
  for (const Item& item : items) list += spelt(item) + ",\n";
  return list + '}';
}

std::string spelt(const StopText& stop) {
  return fmt::format("StopText{{{}, {}, {}}}", spelt(stop.name), spelt(stop.trigger), spelt(stop.condition));
}

std::string spelt(const RegularTimes& times) {
  return fmt::format("RegularTimes{{{}, {}, {}}}", spelt(times.first), spelt(times.every),
                     spelt(times.count));
}

std::string spelt(const RowKeys& by) {
  return fmt::format("RowKeys{{{}, {}}}", spelt(by.parameter), spelt(by.keys));
}

std::string spelt(const ListedTimes& list) {
  Names columns;
  for (const auto& [name, numbers] : list.columns)
    columns.push_back(fmt::format("{{{}, {}}}", spelt(name), spelt(numbers)));
  return fmt::format("ListedTimes{{{}, {{{}}}, {{}}, {}}}", spelt(list.times), joined(columns),
                     spelt(list.by));
}

std::string spelt(const CrossingText& crossing) {
  return fmt::format("CrossingText{{{}, {}}}", spelt(crossing.value), spelt(crossing.trigger));
}

std::string spelt(const EventText& event) {
  return fmt::format("EventText{{{}, {}, {}, {}, {}}}", spelt(event.name),
                     std::visit([](const auto& cause) { return spelt(cause); }, event.cause),
                     spelt(event.assignments), event.keep, event.stop_after);
}

std::string spelt(const TableText& table) {
  return fmt::format("TableText{{{}, {}, {}, Interpolation({}), {}}}", spelt(table.name), spelt(table.x),
                     spelt(table.y), static_cast<int>(table.interpolation), spelt(table.by));
}

std::string spelt(const Equations& model) {
  const auto& [events, tables, outputs, reductions_from, given_names, own_times, records, steady_start] =
      model.extras();
  if (own_times || records || model.layout().steady.exist())
    throw InputError("a model with records, times for each sample or steady states cannot be emitted");
  return fmt::format("Equations({},\n{},\nModelExtras{{{}, {}, {}, {}, {}}})", spelt(model.text()),
                     spelt(model.stops()), spelt(events), spelt(tables), spelt(outputs),
                     spelt(reductions_from), spelt(given_names));
}

/// Appends the pieces of a program, and returns its CompiledFunction.
std::string add_pieces(const Program& program, int number, const passes::Purpose& purpose, bool is_wide,
                       std::string& text) {
  const std::string stride = is_wide ? "packs_of_wide_row" : "packs_of_stepwise_row";
  Printer printer(program, {.dialect = Dialect::kokkos, .is_float32 = purpose.float32, .has_stride = true});
  // A pack is two registers, of which a processor has 16 or 32.
  constexpr int most_packs = 12;
  if (needs_scratch(program)) printer.set_ways(1, most_packs);
  std::string rows;
  for (int group = 0; group <= scratch_group; ++group) {
    if (program.rows.at(group) > 0) rows += fmt::format("[[maybe_unused]] V* a{0} = a[{0}];\n", group);
  }
  if (program.reads_tables)
    rows += fmt::format("[[maybe_unused]] const auto tables = tables_at(a[{}]);\n", tables_argument);
  Names arguments{"V", stride, std::to_string(program.sliding_group)};
  const auto size = static_cast<int>(program.instructions.size());
  const int length = needs_scratch(program) ? piece_length : longest_whole;
  for (int first = 0; first < size; first += length) {
    arguments.push_back(fmt::format("f{}_{}", number, first));
    text += fmt::format(
        "COVEY_PIECE {}([[maybe_unused]] V* const* a, [[maybe_unused]] int j) {{\nconstexpr int S = "
        "{};\n{}{}}}\n",
        arguments.back(), stride, rows, printer.statements(first, std::min(first + length, size)));
  }
  return fmt::format("run_pieces<{}>", joined(arguments));
}

}  // namespace

std::string cpu_class(const ModelPrograms& model, const passes::Purpose& purpose) {
  const bool is_unwatched = has_unwatched_steps(purpose.scheme, purpose.saves_times, model.outline.features);
  std::string text =
      fmt::format("struct Code {{\nusing V = Pack<{}>;\n", purpose.float32 ? "float" : "double");
  std::string functions;
  for (int number = 0; const Program& program : model.programs) {
    const bool is_wide = is_unwatched || number == static_cast<int>(Function::quiet_bank);
    functions += add_pieces(program, number++, purpose, is_wide, text) + ",\n";
  }
  return text +
         fmt::format("static constexpr codegen::CompiledFunction functions[]{{\n{}}};\n}};\n", functions);
}

std::string emitted_header(const Request& request, std::string_view name) {
  Request for_gpu = request;
  for_gpu.purpose.is_for_gpu = for_gpu.purpose.has_every_loop = true;
  const std::string on_cpu = cpu_class(programs_for(request), request.purpose);
  const std::string on_gpu = gpu_class(programs_for(for_gpu), for_gpu.purpose);
  return fmt::format(
      "// Written by covey emit, for {method} in {precision}. Give covey::emitted::{name}() to a "
      "covey::Plan.\n"
      "#pragma once\n\n#include <covey/covey.hpp>\n#include <covey/detail/codegen/emitted.hpp>\n\n"
      "// NOLINTBEGIN\nnamespace covey::emitted {{\nnamespace {name}_code {{\n"
      "namespace thread {{\n{on_gpu}inline constexpr std::uint64_t hash = {gpu_hash}U;\n}}\n"
      "#ifdef COVEY_ON_CPU\n{on_cpu}inline constexpr std::uint64_t hash = {cpu_hash}U;\n"
      "#else\nusing namespace thread;\n#endif\n}}\n\n"
      "inline const Equations& {name}() {{\n"
      "static const Equations model({model},\n{{{name}_code::hash, entry_of<{name}_code::Code>()}});\n"
      "return model;\n}}\n\n"
      "inline EmittedCell<{name}_code::thread::Code> {name}_cell() {{\n"
      "return {{&{name}(), {name}_code::thread::hash}};\n}}\n}}\n// NOLINTEND\n",
      fmt::arg("method", name_of(request.purpose.scheme)),
      fmt::arg("precision", request.purpose.float32 ? "float32" : "float64"), fmt::arg("name", name),
      fmt::arg("on_cpu", on_cpu), fmt::arg("cpu_hash", content_hash(on_cpu)), fmt::arg("on_gpu", on_gpu),
      fmt::arg("gpu_hash", content_hash(on_gpu)), fmt::arg("model", spelt(*request.equations)));
}

}  // namespace covey::codegen
