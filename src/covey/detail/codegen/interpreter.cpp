// Runs a program an instruction at a time, each over a whole row, which pays for the choice of the next.

#include <map>

#include "covey/detail/autodiff/tangent_vector.hpp"
#include "covey/detail/codegen/row_type.hpp"
#include "covey/detail/simd/lookup.hpp"
#include "covey/detail/simd/rows.hpp"

namespace covey::codegen {
namespace {

template <class Part>
using LibraryFunction = void (*)(Part*, const Part*, const Part*, const Part*);

template <class Part>
std::vector<LibraryFunction<Part>> make_library() {
#define COVEY_ENTRY(name, ...)                                                                           \
  {#name, [](Part* out, const Part* a, [[maybe_unused]] const Part* b, [[maybe_unused]] const Part* c) { \
     *out = covey::name(__VA_ARGS__);                                                                    \
   }},
#define COVEY_UNARY_ENTRY(name, accuracy) COVEY_ENTRY(name, *a)
#define COVEY_BINARY_ENTRY(name, accuracy) COVEY_ENTRY(name, *a, *b)
  std::map<std::string_view, LibraryFunction<Part>> by_name{
      COVEY_ENTRY(floor, *a) COVEY_ENTRY(ceil, *a) COVEY_ENTRY(fma, *a, *b, *c)
          COVEY_UNARY_FUNCTIONS(COVEY_UNARY_ENTRY) COVEY_BINARY_FUNCTIONS(COVEY_BINARY_ENTRY)};
#undef COVEY_ENTRY
#undef COVEY_UNARY_ENTRY
#undef COVEY_BINARY_ENTRY
  std::vector<LibraryFunction<Part>> functions;
  for (const std::string& name : equations::function_names()) functions.push_back(by_name[name]);
  return functions;
}

template <class Part>
const LibraryFunction<Part>* library() {
  // Never destroyed: a compiler's thread may use it as the process ends.
  static const auto* const functions = new std::vector(make_library<Part>());
  return functions->data();
}

/// A row is `Parts` of type Part, which is a pack or a lone number.
template <class Part, int Parts>
class Interpreter {
 public:
  static void run(const Program& program, const Arguments& arguments, const Turns& turns) {
    Part turn[Parts];
    Interpreter interpreter(program, arguments, turn);
    for (int number = turns.from; number < turns.to; ++number) {
      for (Part& part : turn) part = Part(number);
      for (const Instruction& instruction : program.instructions) interpreter.execute(instruction);
      if (program.sliding_group >= 0) interpreter.groups_[program.sliding_group] += Parts;
    }
  }

 private:
  using Tables = TableNumbers<decltype(first_lane(std::declval<Part>()))>;

  Interpreter(const Program& program, const Arguments& arguments, Part* turn)
      : literals_(program.literals.data()), tables_(static_cast<const Tables*>(arguments[tables_argument])) {
    for (int k = 0; k < most_arguments; ++k) groups_[k] = static_cast<Part*>(const_cast<void*>(arguments[k]));
    groups_[scratch_group] =
        static_cast<Part*>(scratch_memory(sizeof(Part) * Parts * program.rows[scratch_group]));
    groups_[turn_group] = turn;
  }

  COVEY_PACK_INLINE Part* at(Place place) const {
    return groups_[place.group] + std::size_t{place.row} * Parts;
  }

  COVEY_PACK_INLINE void execute(const Instruction& instruction) const {
    Part* const out = at(instruction.result);
    const Part zero(0);
    const Part one(1);
    // NOLINTBEGIN(bugprone-macro-parentheses)
#define COVEY_EACH_PART(opcode, expression)                             \
  case Opcode::opcode: {                                                \
    [[maybe_unused]] const Part* const a = at(instruction.operands[0]); \
    [[maybe_unused]] const Part* const b = at(instruction.operands[1]); \
    [[maybe_unused]] const Part* const c = at(instruction.operands[2]); \
    COVEY_UNROLL                                                        \
    for (int k = 0; k < Parts; ++k) out[k] = expression;                \
    return;                                                             \
  }
    // NOLINTEND(bugprone-macro-parentheses)
#define COVEY_BOOLEAN(opcode, test) COVEY_EACH_PART(opcode, covey::select(test, one, zero))
    switch (instruction.opcode) {
      COVEY_EACH_PART(copy, a[k])
      COVEY_EACH_PART(add, a[k] + b[k])
      COVEY_EACH_PART(subtract, a[k] - b[k])
      COVEY_EACH_PART(multiply, a[k] * b[k])
      COVEY_EACH_PART(divide, a[k] / b[k])
      COVEY_EACH_PART(negative, -a[k])
      COVEY_EACH_PART(fma, covey::fma(a[k], b[k], c[k]))
      COVEY_EACH_PART(abs, covey::abs(a[k]))
      COVEY_EACH_PART(sqrt, covey::sqrt(a[k]))
      COVEY_EACH_PART(min, covey::min(a[k], b[k]))
      COVEY_EACH_PART(max, covey::max(a[k], b[k]))
      COVEY_EACH_PART(chain, covey::chain(a[k], b[k]))
      COVEY_EACH_PART(choose, covey::select(a[k] == zero, c[k], b[k]))
      COVEY_BOOLEAN(less, a[k] < b[k])
      COVEY_BOOLEAN(less_or_equal, a[k] <= b[k])
      COVEY_BOOLEAN(greater, a[k] > b[k])
      COVEY_BOOLEAN(greater_or_equal, a[k] >= b[k])
      COVEY_BOOLEAN(equal, a[k] == b[k])
      COVEY_BOOLEAN(unequal, a[k] != b[k])
      COVEY_BOOLEAN(both, a[k] != zero && b[k] != zero)
      COVEY_BOOLEAN(either, a[k] != zero || b[k] != zero)
      COVEY_BOOLEAN(opposite, a[k] == zero)
      case Opcode::literal: {
        const Part value(literals_[instruction.operands[0].row]);
        for (int k = 0; k < Parts; ++k) out[k] = value;
        return;
      }
      case Opcode::call:
        return call(instruction, out);
      case Opcode::table_row:
      case Opcode::table_entry:
        return read_table(instruction, out);
    }
#undef COVEY_EACH_PART
#undef COVEY_BOOLEAN
  }

  void call(const Instruction& instruction, Part* out) const {
    const Part* a = at(instruction.operands[0]);
    const Part* b = at(instruction.operands[instruction.arity - 1]);
    for (int k = 0; k < Parts; ++k) library_[instruction.function](out + k, a + k, b + k, nullptr);
  }

  [[gnu::noinline]] void read_table(const Instruction& instruction, Part* out) const {
    const Part* a = at(instruction.operands[0]);
    const Part* b = at(instruction.operands[1]);
    const Part* c = at(instruction.operands[2]);
    for (int k = 0; k < Parts; ++k) {
      out[k] = instruction.opcode == Opcode::table_row ? table_row(*tables_, a[k], b[k], c[k])
                                                       : table_entry(*tables_, a[k], b[k]);
    }
  }

  const double* literals_;
  const Tables* tables_;
  const LibraryFunction<Part>* library_ = library<Part>();
  Part* groups_[group_count];
};

#if defined(KOKKOS_ARCH_AVX512XEON)
constexpr VectorUnit vector_unit = VectorUnit::avx512;
#elif defined(KOKKOS_ARCH_AVX2)
constexpr VectorUnit vector_unit = VectorUnit::avx2;
#else
constexpr VectorUnit vector_unit = VectorUnit::other;
#endif

#ifdef __x86_64__
constexpr bool has_fma = vector_unit != VectorUnit::other;
#else
constexpr bool has_fma = true;
#endif

template <class Real, class Row>
RowType bank_type() {
  constexpr int packs = Row::lanes / Pack<Real>::lanes;
  return {std::is_same_v<Real, float>,
          Pack<Real>::register_lanes,
          2 * packs,
          vector_unit,
          has_fma,
          static_cast<const void*>(library<Pack<Real>>()),
          Interpreter<Pack<Real>, packs>::run};
}

template <class Real>
const RowType& row_type_of(RowKind kind) {
  static const std::array types{RowType{std::is_same_v<Real, float>, 1, 1, vector_unit, has_fma,
                                        static_cast<const void*>(library<Real>()), Interpreter<Real, 1>::run},
                                bank_type<Real, Wide<Real>>(), bank_type<Real, StepwiseRow<Real>>()};
  return types.at(static_cast<std::size_t>(kind));
}

}  // namespace

const RowType& row_type(bool is_float32, RowKind kind) {
  return is_float32 ? row_type_of<float>(kind) : row_type_of<double>(kind);
}

void* scratch_memory(std::size_t bytes) {
  thread_local std::vector<CacheLine> lines;
  if (lines.size() * sizeof(CacheLine) < bytes) lines.resize(divide_up(bytes, sizeof(CacheLine)));
  return lines.data();
}

}  // namespace covey::codegen
