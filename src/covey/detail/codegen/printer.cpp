#include "covey/detail/codegen/printer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace covey::codegen {
namespace {

/// The types are those of the operands and then of the result: `n` for a number and `t` for a boolean.
struct Spelling {
  std::string_view types, in_c;
  std::string_view in_cpp = in_c;
};

const Spelling& spelling_of(Opcode opcode) {
  using enum Opcode;
  static const auto* const spellings = new std::map<Opcode, Spelling>{
      {copy, {"nn", "{}"}},
      {add, {"nnn", "{} + {}"}},
      {subtract, {"nnn", "{} - {}"}},
      {multiply, {"nnn", "{} * {}"}},
      {divide, {"nnn", "{} / {}"}},
      {negative, {"nn", "-{}"}},
      {fma, {"nnnn", "FMA({}, {}, {})", "covey::fma({}, {}, {})"}},
      {abs, {"nn", "ABS({})", "covey::abs({})"}},
      {sqrt, {"nn", "SQRT({})", "covey::sqrt({})"}},
      {min, {"nnn", "SELECT({1} < {0}, {1}, {0})", "covey::min({}, {})"}},
      {max, {"nnn", "SELECT({0} < {1}, {1}, {0})", "covey::max({}, {})"}},
      {chain, {"nnn", "SELECT({1} == ALL(0), ALL(0), {0} * {1})", "covey::chain({}, {})"}},
      {less, {"nnt", "{} < {}"}},
      {less_or_equal, {"nnt", "{} <= {}"}},
      {greater, {"nnt", "{} > {}"}},
      {greater_or_equal, {"nnt", "{} >= {}"}},
      {equal, {"nnt", "{} == {}"}},
      {unequal, {"nnt", "{} != {}"}},
      {both, {"ttt", "{} & {}", "{} && {}"}},
      {either, {"ttt", "{} | {}", "{} || {}"}},
      {opposite, {"tt", "{} == 0", "!{}"}},
      {table_row, {"nnnn", "ROW({}, {}, {})", "covey::table_row(tables, {}, {}, {})"}},
      {table_entry, {"nnn", "ENTRY({} + {})", "covey::table_entry(tables, {}, {})"}},
      {choose, {"tnnn", "SELECT({}, {}, {})", "covey::select({}, {}, {})"}}};
  return spellings->at(opcode);
}

template <class... Values>
void add_line(std::string& text, fmt::format_string<Values...> format, Values&&... values) {
  fmt::format_to(std::back_inserter(text), format, std::forward<Values>(values)...);
  text += '\n';
}

constexpr int never = INT32_MAX;

std::pair<int, int> key_of(Place place) {
  return {static_cast<int>(place.group), static_cast<int>(place.row)};
}

}  // namespace

std::string number_literal(double exact, bool is_float32) {
  const double value = is_float32 ? static_cast<float>(exact) : exact;
  if (std::isnan(value)) return "__builtin_nan(\"\")";
  if (std::isinf(value)) return value > 0 ? "__builtin_inf()" : "-__builtin_inf()";
  return fmt::format("{:a}", value);
}

std::string constant_array(std::string_view type, std::string_view name, const Names& values) {
  if (values.empty()) return "";
  return fmt::format(
      "KOKKOS_FUNCTION static const {0}* {1}() {{ static constexpr {0} all[]{{{2}}}; return all; }}\n", type,
      name, joined(values));
}

Printer::Printer(const Program& program, const Style& style)
    : program_(program), style_(style), next_reads_(program.instructions.size()) {
  std::map<Key, int> next_read;
  const auto next_of = [&](Place place) -> int& {
    return next_read.try_emplace(key_of(place), never).first->second;
  };
  for (int k = static_cast<int>(next_reads_.size()); k-- > 0;) {
    const Instruction& instruction = program_.instructions[k];
    next_reads_[k][0] = std::exchange(next_of(instruction.result), never);
    for (int j = 0; j < instruction.arity; ++j)
      next_reads_[k].at(1 + j) = next_of(instruction.operands.at(j));
    for (int j = 0; j < instruction.arity; ++j) next_of(instruction.operands.at(j)) = k;
  }
}

std::string Printer::statements(int first, int end) {
  for (int k = first; k < end; ++k) print(k, end);
  keep_at_most(0);
  forgotten_.clear();
  return std::exchange(text_, "");
}

void Printer::print(int position, int end) {
  const Instruction& instruction = program_.instructions[position];
  const Key key = key_of(instruction.result);
  const bool is_scratch = instruction.result.group == scratch_group;
  if (instruction.opcode == Opcode::literal && is_scratch) {
    literals_[key] = program_.literals[instruction.operands[0].row];
    return;
  }
  const bool limits_variables = most_variables_ > 0;
  if (limits_variables && is_c() && is_call(instruction, style_.has_fma)) return print_call_on_rows(position);
  Variable result = compute(instruction);
  for (int k = 0; k < instruction.arity; ++k) {
    const auto operand = variables_.find(key_of(instruction.operands.at(k)));
    if (operand == variables_.end()) continue;
    operand->second.next_read = next_reads_[position].at(1 + k);
    if (operand->second.next_read == never) variables_.erase(operand);
  }
  result.next_read = next_reads_[position][0];
  result.is_in_row = false;
  if (!is_scratch || (result.next_read >= end && result.next_read != never))
    store(instruction.result, result);
  literals_.erase(key);
  variables_.erase(key);
  if (result.next_read < end) variables_[key] = result;
  if (limits_variables) keep_at_most(most_variables_);
}

/// No register outlives a call, so its operands and its result may as well be in their rows.
void Printer::print_call_on_rows(int position) {
  const Instruction& instruction = program_.instructions[position];
  keep_at_most(0);
  for (int way = 0; way < style_.ways; way += pack_registers) {
    Names addresses(3, "0");
    for (int k = 0; k < instruction.arity; ++k) {
      const Place operand = instruction.operands.at(k);
      const auto literal = literals_.find(key_of(operand));
      const bool has_row = literal == literals_.end() && operand.group != turn_group;
      const std::string value = literal != literals_.end()
                                    ? number(number_literal(literal->second, style_.is_float32))
                                    : memory(operand, way);
      addresses[k] = has_row ? '&' + value : fmt::format("(V[]){{{0}, {0}}}", value);
    }
    add_line(text_, "lib[{}](&{}, {});", instruction.function, memory(instruction.result, way),
             joined(addresses));
  }
  literals_.erase(key_of(instruction.result));
}

void Printer::store(Place place, Variable& variable) {
  for (int way = 0; way < style_.ways && !variable.is_in_row; ++way)
    add_line(text_, "{} = {};", memory(place, way), as('n', variable, way));
  variable.is_in_row = true;
}

/// Those that are read last leave first, which is Belady's rule.
void Printer::keep_at_most(std::size_t count) {
  while (variables_.size() > count) {
    const auto leaving =
        count == 0 ? variables_.begin() : std::ranges::max_element(variables_, {}, [](const auto& entry) {
          return entry.second.next_read;
        });
    const auto [group, row] = leaving->first;
    store({static_cast<std::uint32_t>(group), static_cast<std::uint32_t>(row)}, leaving->second);
    forgotten_.insert(leaving->first);
    variables_.erase(leaving);
  }
}

Printer::Variable Printer::compute(const Instruction& instruction) {
  std::array<Variable, 3> operands{};
  for (int k = 0; k < instruction.arity; ++k) operands.at(k) = read(instruction.operands.at(k));
  if (instruction.opcode == Opcode::literal) {
    return define(false, [&](int /*way*/) {
      return number(number_literal(program_.literals[instruction.operands[0].row], style_.is_float32));
    });
  }
  if (is_call(instruction, style_.has_fma)) return call(instruction, operands);
  const Spelling& spelling = spelling_of(instruction.opcode);
  return define(spelling.types.back() == 't', [&](int way) {
    const auto operand = [&](int k) {
      return k < instruction.arity ? as(spelling.types[k], operands.at(k), way) : "";
    };
    return fmt::format(fmt::runtime(is_c() ? spelling.in_c : spelling.in_cpp), operand(0), operand(1),
                       operand(2));
  });
}

Printer::Variable Printer::call(const Instruction& instruction, const std::array<Variable, 3>& operands) {
  if (!is_c()) {
    Names each;
    for (int k = 0; k < instruction.arity; ++k) each.push_back(as('n', operands.at(k), 0));
    return define(false, [&](int /*way*/) {
      return fmt::format("covey::{}({})", equations::function_names().at(instruction.function), joined(each));
    });
  }
  const int result = next_number_;
  add_line(text_, "V r{}[{}];", result, style_.ways);
  for (int first = 0; first < style_.ways; first += pack_registers) {
    Names addresses(3, "0");
    for (int k = 0; k < instruction.arity; ++k) {
      Names each;
      for (int way = first; way < std::min(first + pack_registers, style_.ways); ++way)
        each.push_back(as('n', operands.at(k), way));
      addresses[k] = fmt::format("(V[]){{{}}}", joined(each));
    }
    add_line(text_, "lib[{}](r{} + {}, {});", instruction.function, result, first, joined(addresses));
  }
  return define(false, [&](int way) { return fmt::format("r{}[{}]", result, way); });
}

Printer::Variable Printer::read(Place place) {
  const Key key = key_of(place);
  if (const auto literal = literals_.find(key); literal != literals_.end())
    return define(false,
                  [&](int /*way*/) { return number(number_literal(literal->second, style_.is_float32)); });
  if (const auto known = variables_.find(key); known != variables_.end()) return known->second;
  if (forgotten_.contains(key) && place.group != turn_group) {
    // With an address that it cannot see through, the compiler must read the row again.
    add_line(text_, R"(__asm__("" : "+r"(a{}));)", key.first);
    forgotten_.erase(forgotten_.lower_bound({key.first, 0}), forgotten_.lower_bound({key.first + 1, 0}));
  }
  return variables_[key] = define(false, [&](int way) { return memory(place, way); });
}

template <class Code>
Printer::Variable Printer::define(bool is_boolean, Code code) {
  const char* const statement = !is_boolean ? "V v{}_{} = {};"
                                : is_c()    ? "M v{}_{} = (M)({});"
                                            : "auto v{}_{} = {};";
  for (int way = 0; way < style_.ways; ++way)
    add_line(text_, fmt::runtime(statement), next_number_, way, code(way));
  return {next_number_++, is_boolean};
}

std::string Printer::number(const std::string& text) const { return (is_c() ? "ALL(" : "V(") + text + ")"; }

std::string Printer::as(char type, Variable variable, int way) const {
  std::string name = fmt::format("v{}_{}", variable.number, way);
  if (variable.is_boolean == (type == 't')) return name;
  if (!is_c())
    return variable.is_boolean ? "covey::select(" + name + ", V(1), V(0))" : "(" + name + " != V(0))";
  return variable.is_boolean ? "SELECT(" + name + ", ALL(1), ALL(0))" : "(M)(" + name + " != ALL(0))";
}

std::string Printer::memory(Place place, int way) const {
  if (place.group == turn_group) return number("j");
  if (style_.has_stride)
    return fmt::format("a{}[{} * S]", static_cast<int>(place.group), static_cast<int>(place.row));
  return fmt::format("a{}[{}{}]", static_cast<int>(place.group),
                     static_cast<int>(place.row) * style_.registers + way, slide_of(place.group));
}

std::string Printer::slide_of(int group) const {
  return group == program_.sliding_group ? fmt::format(" + (long)(j - from) * {}", style_.registers) : "";
}

}  // namespace covey::codegen
