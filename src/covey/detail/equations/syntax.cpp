#include "covey/detail/equations/syntax.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/equations/tokens.hpp"

namespace covey::equations {
namespace {

using Symbols = std::initializer_list<std::string_view>;

// NOLINTBEGIN(misc-no-recursion): `Level` ends it at limits::nesting.

/// One function for each level of precedence, from the loosest.
class Parser {
 public:
  explicit Parser(const SourceText& source) : source_(source), tokens_(tokens_of(source)) {}

  std::vector<Definition> definitions() {
    std::vector<Definition> all;
    while (skip_empty_lines()) all.push_back(definition());
    return all;
  }

  Expression lone_expression() {
    skip_empty_lines();
    Expression expression = line();
    if (skip_empty_lines()) fail("a condition is one expression; join several with `and` or `or`");
    return expression;
  }

 private:
  struct Level {
    explicit Level(Parser& parser) : depth(++parser.depth_) {
      if (depth > limits::nesting)
        parser.fail(
            fmt::format("the expression is nested deeper than the limit of {} levels", limits::nesting));
    }
    ~Level() { --depth; }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    int& depth;
  };

  const Token& next() const { return tokens_[at_]; }
  bool at_any(Symbols symbols) const {
    return std::ranges::any_of(symbols, [&](std::string_view symbol) { return next().is(symbol); });
  }
  bool at_line_end() const {
    return next().kind == Token::Kind::end_of_line || next().kind == Token::Kind::end_of_text;
  }
  const Token& take() { return tokens_[at_++]; }
  bool skip(std::string_view symbol) { return next().is(symbol) && (take(), true); }

  /// Returns whether any text is left.
  bool skip_empty_lines() {
    while (next().kind == Token::Kind::end_of_line) take();
    return !at_line_end();
  }

  void emit(std::string_view name, const Token& token) { terms_.push_back({token.offset, &operation(name)}); }

  [[noreturn]] void fail(const std::string& cause) const { source_.fail(next().offset, cause); }
  [[noreturn]] void expected(std::string_view what) const {
    fail(fmt::format("expected {}, and found {}", what,
                     at_line_end() ? "the end of the line" : in_quotes(next().text)));
  }

  Definition definition() {
    if (at_any({"+", "-", "*", "/"}))
      fail("a line cannot start with an operator; end the line before with it");
    const bool is_zero = next().kind == Token::Kind::number && next().number == 0;
    if (next().kind != Token::Kind::name && !is_zero) expected("a line such as x' = v, or k = 2 * m");
    const Token& name = take();
    Definition definition{is_zero ? "0" : name.text, name.offset};
    scope_.clear();
    if (next().is("[")) read_elements(definition);
    if (is_zero && !next().is("=")) expected("=");
    if (next().is("(")) {
      read_arguments(definition);
    } else {
      definition.is_state = skip("'");
    }
    if (next().is("'") && definition.is_state)
      fail("equations are of first order: write x' = v, and then v' = ...");
    if (next().is("[") && definition.is_state) fail("the prime follows the index, as in x[0]' = ...");
    if (next().is("/")) fail("write a derivative as x' = ...");
    if (next().is("(") && definition.is_state) fail("a state has no arguments; its start is x(t0) = ...");
    if (!skip("=")) expected("=");
    definition.expression = line();
    return definition;
  }

  void read_elements(Definition& definition) {
    const Token& opening = take();
    const Token* index = at_range() ? &take_index() : nullptr;
    conditional();
    definition.first = std::exchange(terms_, {});
    if (index != nullptr) {
      end_of_range();
      definition.last = std::exchange(terms_, {});
      scope_.push_back(index->text);
    }
    close(opening);
  }

  void read_arguments(Definition& definition) {
    const Token& opening = take();
    definition.is_start = next().text == "t0" && tokens_[at_ + 1].is(")");
    if (definition.is_start) {
      take();
      return close(opening);
    }
    if (definition.is_indexed() || next().kind == Token::Kind::number)
      fail("a state's start is written x(t0) = ..., or stands among the values");
    do {
      if (next().kind != Token::Kind::name) expected("the name of an argument");
      if (std::ranges::count(scope_, next().text) > 0) fail(in_quotes(next().text) + " stands twice");
      if (std::cmp_equal(scope_.size(), limits::nesting))
        fail(fmt::format("this is beyond the limit of {} arguments", limits::nesting));
      scope_.push_back(take().text);
    } while (skip(","));
    close(opening);
    definition.arguments = static_cast<int>(scope_.size());
  }

  /// `in` is no reserved word: it counts only after a name, where no other name could stand.
  bool at_range() const { return next().kind == Token::Kind::name && tokens_[at_ + 1].text == "in"; }

  const Token& take_index() {
    const Token& index = take();
    take();
    return index;
  }

  void end_of_range() {
    if (!skip("..")) expected("a range such as 0..9");
    conditional();
  }

  /// Reads a part, after a term that says how long the part is.
  template <class Part>
  void counted(Term::Kind kind, const Token& token, Part part) {
    const std::size_t position = terms_.size();
    terms_.push_back({.offset = token.offset, .kind = kind});
    part();
    terms_[position].count = static_cast<int>(terms_.size() - position - 1);
  }

  void side(Term::Kind kind, const Token& token) {
    counted(kind, token, [&] { conditional(); });
  }

  Expression line() {
    conditional();
    if (next().is(")")) fail("this ) has no (");
    if (next().is("]")) fail("this ] has no [");
    if (!at_line_end()) refuse_after_operand("an operator or the end of the line");
    return std::exchange(terms_, {});
  }

  [[noreturn]] void refuse_after_operand(std::string_view wanted) const {
    if (next().is("'"))
      fail("a derivative can only stand at the start of a line; name its right side as a helper");
    if (next().is("=")) fail("a line has one =; to compare, write ==");
    if (next().is("(") || next().kind == Token::Kind::name || next().kind == Token::Kind::number)
      expected("an operator such as *");
    expected(wanted);
  }

  void conditional() {
    const Level level(*this);
    chain({"or"}, &Parser::conjunction);
    if (!next().is("?")) return;
    const Token& question = take();
    side(Term::Kind::if_true, question);
    if (!skip(":")) refuse_after_operand("the : of this ?");
    side(Term::Kind::if_false, question);
    emit("if", question);
  }

  void chain(Symbols symbols, void (Parser::*part)()) {
    (this->*part)();
    while (at_any(symbols)) {
      const Token& symbol = take();
      (this->*part)();
      emit(symbol.text, symbol);
    }
  }

  void conjunction() { chain({"and"}, &Parser::denial); }

  void denial() {
    if (!next().is("not")) return comparison();
    const Level level(*this);
    const Token& symbol = take();
    denial();
    emit("not", symbol);
  }

  void comparison() {
    const auto at_comparison = [&] { return at_any({"<", "<=", ">", ">=", "==", "!="}); };
    sum();
    if (!at_comparison()) return;
    const Token& symbol = take();
    sum();
    emit(symbol.text, symbol);
    if (at_comparison()) fail("comparisons do not chain: write a < b and b < c");
  }

  void sum() { chain({"+", "-"}, &Parser::product); }
  void product() { chain({"*", "/"}, &Parser::signed_power); }

  void signed_power() {
    if (!at_any({"-", "+"})) return power();
    const Level level(*this);
    const Token& sign = take();
    signed_power();
    if (sign.is("-")) emit("negative", sign);
  }

  void power() {
    operand();
    if (!next().is("^")) return;
    const Level level(*this);
    const Token& symbol = take();
    signed_power();
    emit("pow", symbol);
  }

  void operand() {
    if (next().is("(")) {
      const Token& opening = take();
      conditional();
      return close(opening);
    }
    if (next().is("[")) fail("'[' only follows the name of an array; to group, write (");
    if (next().kind != Token::Kind::number && next().kind != Token::Kind::name)
      expected("a number, a name or (");
    const Token& token = take();
    if (token.kind == Token::Kind::number)
      return terms_.push_back({.offset = token.offset, .number = token.number});
    if (next().is("(")) return call(token);
    const auto local = std::find(scope_.rbegin(), scope_.rend(), token.text);
    if (local != scope_.rend()) {
      if (next().is("[")) fail(in_quotes(token.text) + " is one number here, and has no elements");
      const auto position = static_cast<int>(scope_.rend() - local - 1);
      return terms_.push_back({.offset = token.offset, .kind = Term::Kind::local, .count = position});
    }
    if (!next().is("[")) return terms_.push_back({.offset = token.offset, .name = token.text});
    const Token& opening = take();
    conditional();
    close(opening);
    terms_.push_back({.offset = token.offset, .name = token.text, .kind = Term::Kind::element});
  }

  void close(const Token& opening) {
    const std::string_view closing = opening.is("(") ? ")" : "]";
    const bool closes = skip(closing);
    if (opening.is("[") && next().is(closes ? "[" : ","))
      fail("an array has one index; for a grid, write u[10 * i + j]");
    if (closes) return;
    // A line goes on inside brackets, so a missing one shows only in the next definition.
    const std::size_t last = tokens_[at_ - 1].offset;
    const bool on_a_later_line = source_.text.find('\n', last) < next().offset;
    if (at_line_end() || on_a_later_line)
      source_.fail(opening.offset, fmt::format("this {} has no {}", opening.text, closing));
    refuse_after_operand(fmt::format("an operator or {}", closing));
  }

  void sum_over_range(const Token& name) {
    const Token& index = take_index();
    conditional();
    end_of_range();
    if (!skip(",")) refuse_after_operand("a comma, and what is to be summed");
    scope_.push_back(index.text);
    counted(Term::Kind::sum, name, [&] {
      conditional();
      terms_.push_back({.offset = name.offset, .kind = Term::Kind::end_of_sum});
    });
    scope_.pop_back();
  }

  void call(const Token& name) {
    const Token& opening = take();
    if (name.text == "sum" && at_range()) {
      sum_over_range(name);
      return close(opening);
    }
    int given = 0;
    do {
      if (name.text == "if" && given > 0) {
        side(given == 1 ? Term::Kind::if_true : Term::Kind::if_false, name);
      } else {
        conditional();
      }
      ++given;
    } while (skip(","));
    close(opening);
    if (!is_reserved_function(name.text))
      return terms_.push_back(
          {.offset = name.offset, .name = name.text, .kind = Term::Kind::call, .count = given});
    const int arity = operation(name.text).arity();
    const bool takes_more = name.text == "min" || name.text == "max";
    if (given < arity || (given > arity && !takes_more)) {
      source_.fail(name.offset, fmt::format("{} takes {} argument{}{}, not {}", name.text, arity,
                                            arity == 1 ? "" : "s", takes_more ? " or more" : "", given));
    }
    for (int calls = given - arity + 1; calls > 0; --calls) emit(name.text, name);
  }

  const SourceText& source_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = -1;  // a whole line is no nesting
  Expression terms_;
  std::vector<std::string_view> scope_;  ///< the indices and arguments, from the outermost
};

// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<Definition> parse_definitions(const SourceText& source) { return Parser(source).definitions(); }

Expression parse_expression(const SourceText& source) { return Parser(source).lone_expression(); }

}  // namespace covey::equations
