#include "covey/detail/equations/tokens.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "covey/detail/base/limits.hpp"
#include "covey/detail/base/text.hpp"

namespace covey::equations {
namespace {

struct Spelling {
  std::string_view written, meant = written;
};

// The longer ones first.
constexpr Spelling symbols[]{{"**", "^"},  {"<="}, {">="}, {"=="}, {"!="}, {"&&", "and"}, {"||", "or"},
                             {"!", "not"}, {"+"},  {"-"},  {"*"},  {"/"},  {"^"},         {"("},
                             {")"},        {","},  {"<"},  {">"},  {"="},  {"'"},         {"?"},
                             {":"},        {"["},  {"]"},  {".."}};

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// The bytes of the Latin or Greek letter, or underscore, that opens the text; 0 if none does.
std::size_t letter_bytes(std::string_view text) {
  if (text.empty()) return 0;
  const char first = text[0];
  if ((first >= 'a' && first <= 'z') || (first >= 'A' && first <= 'Z') || first == '_') return 1;
  const std::string_view pair = text.substr(0, 2);
  const bool is_greek = (pair >= "Α" && pair <= "Ω") || (pair >= "α" && pair <= "ω");
  return is_greek && pair.size() == 2 && continues_a_character(pair[1]) ? 2 : 0;
}

class Scanner {
 public:
  explicit Scanner(const SourceText& source) : source_(source), text_(source.text) {}

  std::vector<Token> scan() {
    while (at_ < text_.size()) {
      const char byte = text_[at_];
      if (byte == '#') {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (byte == ';' || (byte == '\n' && !line_goes_on())) {
        add(Token::Kind::end_of_line, 1);
      } else if (byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n') {
        ++at_;
      } else if (is_digit(byte) || (byte == '.' && is_digit(byte_at(at_ + 1)))) {
        scan_number();
      } else if (letter_bytes(rest()) > 0) {
        scan_name();
      } else {
        scan_symbol();
      }
    }
    add(Token::Kind::end_of_text, 0);
    return std::move(tokens_);
  }

 private:
  std::string_view rest() const { return text_.substr(at_); }
  char byte_at(std::size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }

  bool line_goes_on() const {
    if (open_parentheses_ > 0) return true;
    if (tokens_.empty()) return false;
    const Token& last = tokens_.back();
    return last.kind == Token::Kind::symbol && !last.is(")") && !last.is("]") && !last.is("'");
  }

  Token& add(Token::Kind kind, std::size_t bytes) {
    tokens_.push_back({kind, text_.substr(at_, bytes), at_});
    at_ += bytes;
    return tokens_.back();
  }

  void scan_number() {
    double value = 0;
    const char* first = &text_[at_];
    auto [end, error] = std::from_chars(first, text_.data() + text_.size(), value);
    if (end[-1] == '.' && byte_at(end - text_.data()) == '.') --end;  // 0..9 is a range
    Token& token = add(Token::Kind::number, end - first);
    if (error != std::errc())
      source_.fail(token.offset, in_quotes(token.text) + " is beyond the range of float64");
    token.number = value;
  }

  void scan_name() {
    std::size_t end = at_;
    while (const std::size_t bytes = is_digit(byte_at(end)) ? 1 : letter_bytes(text_.substr(end)))
      end += bytes;
    Token& token = add(Token::Kind::name, end - at_);
    if (token.text.size() > limits::name_bytes) {
      source_.fail(token.offset, fmt::format("the name {} is longer than the limit of {} bytes",
                                             in_quotes(token.text), limits::name_bytes));
    }
    if (token.text == "and" || token.text == "or" || token.text == "not") token.kind = Token::Kind::symbol;
  }

  void scan_symbol() {
    for (const auto& [written, meant] : symbols) {
      if (!rest().starts_with(written)) continue;
      add(Token::Kind::symbol, written.size()).text = meant;
      open_parentheses_ += meant == "(" || meant == "[" ? 1 : 0;
      open_parentheses_ -= meant == ")" || meant == "]" ? 1 : 0;
      return;
    }
    refuse_character();
  }

  [[noreturn]] void refuse_character() const {
    // What comes along with a formula that is copied from a paper or another language.
    constexpr Spelling stand_ins[]{{"−", "-"},
                                   {"–", "-"},
                                   {"×", "*"},
                                   {"·", "*"},
                                   {"⋅", "*"},
                                   {"′", "'"},
                                   {"’", "'"},
                                   {"²", "^2"},
                                   {"³", "^3"},
                                   {"≤", "<="},
                                   {"≥", ">="},
                                   {"%", "mod(a, b)"},
                                   {"&", "and"},
                                   {"|", "or, or abs(x)"},
                                   {"\u00a0", "a plain space"}};
    for (const auto& [written, meant] : stand_ins) {
      if (rest().starts_with(written))
        source_.fail(at_, fmt::format("{} cannot stand in an equation; write {}", in_quotes(written), meant));
    }
    std::size_t bytes = 1;
    while (bytes < 4 && continues_a_character(byte_at(at_ + bytes))) ++bytes;
    source_.fail(at_, in_quotes(rest().substr(0, bytes)) + " cannot stand in an equation");
  }

  const SourceText& source_;
  std::string_view text_;
  std::size_t at_ = 0;
  int open_parentheses_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

bool is_name(std::string_view text) {
  if (letter_bytes(text) == 0 || text.size() > limits::name_bytes || contains({"and", "or", "not"}, text))
    return false;
  while (!text.empty() && (is_digit(text[0]) || letter_bytes(text) > 0))
    text.remove_prefix(std::max<std::size_t>(letter_bytes(text), 1));
  return text.empty();
}

std::vector<Token> tokens_of(const SourceText& source) {
  if (source.text.size() > limits::equation_bytes) {
    source.fail(0, fmt::format("the text is larger than the limit of {} bytes", limits::equation_bytes));
  }
  return Scanner(source).scan();
}

}  // namespace covey::equations
