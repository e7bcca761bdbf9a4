#include "covey/detail/codegen/c_source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace covey::codegen {
namespace {

constexpr int pieces_in_unit = 64;
/// It follows the preamble, which each unit needs, and parts the units.
constexpr std::string_view unit_mark = "// next unit\n";
/// Up to this length a function has too little work in one register's lanes to hide its latency.
constexpr int longest_in_two_ways = 160;
constexpr int longest_in_whole_banks = 400;

// V is a register, and M the result of a comparison.
constexpr std::string_view on_lone_numbers = R"(typedef R V;
typedef int M;
#define ALL(x) ((R)(x))
#define SELECT(m, a, b) ((m) ? (a) : (b))
#define FMA(a, b, c) OF_REAL(fma)(a, b, c)
#define SQRT(a) OF_REAL(sqrt)(a)
#define ABS(a) OF_REAL(fabs)(a)
#define EACH_LANE(value) return value;
#define LANE(a) a
)";

constexpr std::string_view on_vectors =
    R"(typedef R V __attribute__((vector_size(BYTES), aligned(ALIGNMENT)));
typedef I M __attribute__((vector_size(BYTES)));
#define ALL(x) ((R)(x) - (V){0})
#define ABS(a) ((V)((M)(a) & ~(M)ALL(-0.0)))
#define INLINE static inline __attribute__((always_inline))
INLINE V SELECT(M m, V a, V b) { return (V)((m & (M)a) | (~m & (M)b)); }
#ifdef __has_builtin
#if __has_builtin(__builtin_elementwise_fma)
#undef FMA
#define FMA(a, b, c) __builtin_elementwise_fma(a, b, c)
#endif
#endif
#define LANE(a) a[k]
#define EACH_LANE(value) V r; for (int k = 0; k < (int)(BYTES / sizeof(R)); ++k) r[k] = value; return r;
#ifdef FMA_INSTRUCTION
INLINE V SQRT(V a) { V r; __asm__(SQRT_INSTRUCTION " %1, %0" : "=v"(r) : "v"(a)); return r; }
#else
INLINE V SQRT(V a) { EACH_LANE(OF_REAL(sqrt)(a[k])) }
#endif
#ifndef FMA
#ifdef FMA_INSTRUCTION
#define FMA FMA_INSTRUCTION
#else
INLINE V FMA(V a, V b, V c) { EACH_LANE(OF_REAL(fma)(a[k], b[k], c[k])) }
#endif
#endif
)";

// As simd/lookup.hpp.
constexpr std::string_view on_tables = R"(typedef struct { const R *numbers; int count; } Tables;
static R row_of(Tables t, R x, R first, R count) {
  if (!(first >= 0 && count >= 0 && first + count < (R)t.count)) return 0;
  int row = (int)first;
  for (int left = (int)count + 1; left > 1; left -= left / 2) row += t.numbers[row + left / 2] <= x ? left / 2 : 0;
  return (R)row;
}
static V rows_of(Tables t, V a, V b, V c) { EACH_LANE(row_of(t, LANE(a), LANE(b), LANE(c))) }
static V entries_of(Tables t, V a) { EACH_LANE(t.numbers[LANE(a) >= 0 && LANE(a) < (R)t.count ? (int)LANE(a) : 0]) }
#define ROW(a, b, c) rows_of(*(const Tables *)rows7, a, b, c)
#define ENTRY(a) entries_of(*(const Tables *)rows7, a)
)";
static_assert(tables_argument == 7);

std::string preamble(const RowType& type) {
  std::string text =
      type.is_float32 ? "typedef float R;\ntypedef int I;\n#define OF_REAL(name) __builtin_##name##f\n"
                      : "typedef double R;\ntypedef long long I;\n#define OF_REAL(name) __builtin_##name\n";
  if (type.register_lanes == 1) {
    text += on_lone_numbers;
  } else {
    const std::string_view suffix = type.is_float32 ? "ps" : "pd";
    const bool is_x86 = type.unit != VectorUnit::other;
    text += fmt::format("#define BYTES {}\n#define ALIGNMENT {}\n", type.register_bytes(),
                        is_x86 ? "BYTES" : "sizeof(R)");
    if (is_x86) {
      text += fmt::format(
          "#define SQRT_INSTRUCTION \"vsqrt{0}\"\n#define FMA_INSTRUCTION(a, b, c) "
          "__builtin_ia32_vfmadd{0}{1}\n",
          suffix, type.unit == VectorUnit::avx2 ? "256(a, b, c)" : "512_mask(a, b, c, -1, 4)");
    }
    text += on_vectors;
  }
  return text + "typedef void (*const *Library)(V *, const V *, const V *, const V *);\n";
}

/// How many registers these instructions of a program work on side by side.
int ways_of(const Program& program, int first, int end, const RowType& type) {
  const bool calls = std::any_of(program.instructions.begin() + first, program.instructions.begin() + end,
                                 [&](const Instruction& next) { return is_call(next, type.has_fma); });
  // The library's functions take a pack. Calls for a whole bank in a row overlap in the processor.
  if (calls && program.instructions.size() <= longest_in_whole_banks) return type.registers;
  return std::min(calls || program.instructions.size() <= longest_in_two_ways ? pack_registers : 1,
                  type.registers);
}

/// A program's statements within the loops over its turns and its registers.
class FunctionSource {
 public:
  FunctionSource(const Program& program, const RowType& type, int number)
      : program_(program),
        type_(type),
        number_(number),
        printer_(program, {Dialect::c, type.is_float32, type.has_fma, type.registers}) {}

  /// Its pieces, if it has several, may go into any unit.
  std::vector<std::string> pieces;

  /// The function itself.
  std::string text() {
    const int size = static_cast<int>(program_.instructions.size());
    const int length = needs_scratch(program_) ? piece_length : longest_whole;
    Names arguments;
    for (int group = 0; group < scratch_group; ++group)
      arguments.push_back(fmt::format("a[{}]{}", group, printer_.slide_of(group)));
    std::string calls;
    std::string declarations;
    for (int first = 0; first < size; first += length) {
      write_piece(first, std::min(first + length, size));
      if (!is_one_loop()) {
        pieces.push_back(std::exchange(text_, ""));
        declarations += head_of_piece(first) + ";\n";
      }
      calls += fmt::format(" f{}_{}({}, s, lib, j, {}, {});", number_, first, joined(arguments),
                           is_one_loop() ? "to" : "j + 1",
                           type_.registers > pack_registers ? "2 * packs" : std::to_string(type_.registers));
    }
    line(
        "static void f{}(V *const *a, V *s, Library lib, int from, int to, int packs) {{ int j = from; "
        "{}{{{} }} }}",
        number_, is_one_loop() ? "" : "for (; j < to; ++j) ", calls);
    return declarations + text_;
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
    text_ += '\n';
  }

  /// A lone pack has no other to take turns with.
  bool takes_turns_in_a_row() const {
    const auto is_turn = [](Place place) { return place.group == turn_group; };
    const auto reads_turn = [&](const Instruction& next) {
      return std::ranges::any_of(next.operands, is_turn);
    };
    return program_.turns_in_a_row ||
           (type_.registers == ways_ && std::ranges::any_of(program_.instructions, reads_turn));
  }

  bool is_one_loop() const { return !needs_scratch(program_); }

  std::string lane_loop() const {
    const bool is_lone = type_.registers == 1;
    std::string text =
        is_lone ? "{ const long w = 0;" : fmt::format("for (long w = 0; w < registers; w += {}) {{", ways_);
    for (int group = 0; group <= scratch_group; ++group) {
      text += fmt::format(" V *a{0} = rows{0} + w;", group);
      // GCC would else spend most of its time on the addresses, and carry rows from one register's turn to
      // the next.
      if (!is_lone && !takes_turns_in_a_row()) text += fmt::format(R"( __asm__("" : "+r"(a{}));)", group);
    }
    return text;
  }

  std::string head_of_piece(int first) const {
    std::string text = fmt::format(
        "{} void f{}_{}(", is_one_loop() ? "static" : R"(__attribute__((noinline, visibility("hidden"))))",
        number_, first);
    for (int group = 0; group <= scratch_group; ++group) text += fmt::format("V *__restrict rows{}, ", group);
    return text + "Library lib, int from, int to, int registers)";
  }

  void write_piece(int first, int end) {
    ways_ = ways_of(program_, first, end, type_);
    // Some of the processor's registers are left for what an instruction reads.
    const int registers = type_.unit == VectorUnit::avx512 ? 28 : 13;
    printer_.set_ways(ways_, is_one_loop() ? 0 : registers / ways_);
    line("{} {{", head_of_piece(first));
    const std::string turns = "for (int j = from; j < to; ++j) {";
    line("{}", takes_turns_in_a_row() ? lane_loop() + turns : turns + lane_loop());
    text_ += printer_.statements(first, end);
    line("}} }} }}");
  }

  const Program& program_;
  const RowType& type_;
  int number_;
  int ways_ = 1;
  Printer printer_;
  std::string text_;
};

}  // namespace

std::string c_source(const Programs& programs, const RowType& type) {
  std::string text = preamble(type);
  if (std::ranges::any_of(programs, &Program::reads_tables)) text += on_tables;
  text += unit_mark;
  Names functions;
  std::string last_unit;
  int pieces = 0;
  for (int number = 0; const Program& program : programs) {
    functions.push_back(fmt::format("f{}", number));
    FunctionSource source(program, rows_of(number, type), number);
    last_unit += source.text();
    for (const std::string& piece : source.pieces)
      text.append(piece).append(++pieces % pieces_in_unit == 0 ? unit_mark : "");
    ++number;
  }
  return text + last_unit +
         fmt::format("void (*const {}[])(V *const *, V *, Library, int, int, int) = {{{}}};\n", c_entry_point,
                     joined(functions));
}

std::vector<std::string> units_of(std::string_view source) {
  std::vector<std::string> units;
  const std::string preamble(source.substr(0, source.find(unit_mark)));
  for (std::size_t first = preamble.size(); first != std::string_view::npos;) {
    const std::size_t end = source.find(unit_mark, first + 1);
    units.push_back(preamble + std::string(source.substr(first, end - first)));
    first = end;
  }
  return units;
}

Names c_flags(const RowType& type) {
  Names flags{"-O1",
#ifdef __SANITIZE_ADDRESS__
              "-fsanitize=address",
#endif
              "-fno-fast-math",
              "-ffp-contract=off",
              "-fno-math-errno",
              "-fno-stack-protector",
              "-fPIC",
              "-shared",
              "-nostdlib",
              "-w"};
  if (type.unit != VectorUnit::other) flags.insert(flags.end(), {"-mavx2", "-mfma"});
  if (type.unit == VectorUnit::avx512) flags.insert(flags.end(), {"-mavx512f", "-mavx512dq"});
  return flags;
}

}  // namespace covey::codegen
