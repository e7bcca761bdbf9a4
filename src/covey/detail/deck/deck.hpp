#pragma once

#include <functional>

#include "covey/detail/deck/run_spec.hpp"

namespace covey {

struct Records;

/// A key that is set from outside the deck's text.
struct Override {
  std::string key;
  std::string value;   ///< in TOML; names and paths need no quotes
  std::string origin;  ///< for messages, as the user typed it
};

/// What a caller of the C interface gives beside the keys. It wins over the deck's own.
struct CallerValues {
  Values values;  ///< an array is a Column without numbers
  std::optional<std::int64_t> samples = std::nullopt;
  /// The least and the greatest number of an array.
  std::function<Uniform(const std::string& name)> bounds = {};
};

/// A run as the user has written it: docs/reference/deck.md has the keys. Every call throws InputError on a
/// mistake, with the file and line, the key, the value and the cause. Those that read a file are collective.
class Deck {
 public:
  static Deck from_file(const std::filesystem::path& path, const Ranks& ranks = {});
  /// Paths in it are relative to `folder`. Without a `name`, messages give no line.
  static Deck from_text(std::string text, std::string name, std::filesystem::path folder = {},
                        const Ranks& ranks = {});
  /// `more` is the text of any other sections. A mistake in the model is refused now.
  static Deck of(std::string equations, std::vector<StopText> stops = {}, std::string more = {});

  /// Gives a deck without [model] one in C++. That compiles the model for every method and precision.
  template <class M>
  Deck& use_model(const M& model) {
    return use_cpp_model(cpp_model_of(model));
  }

  /// Gives it records in place of a file of them. `keys` is an inline table with the other keys of [records].
  /// A mistake is refused now, and then changes nothing.
  void use_records(std::shared_ptr<const Records> records, const std::string& keys);

  /// Mistakes in the key and its value come to light later, as those of the text do.
  Deck& set(const Override& setting);
  /// Refuses an unknown key or a value of the wrong form now, and then changes nothing.
  void set_checked(const std::string& key, const std::string& value);

  /// The model and each key by itself, without the samples.
  RunSpec outline() const;
  /// The outline, once the keys are known to fit together.
  RunSpec settings() const;
  RunSpec resolve(const CallerValues& given = {}) const;

 private:
  struct Source;
  explicit Deck(Source source);
  Deck& use_cpp_model(std::shared_ptr<const CppModel> model);

  std::unique_ptr<Source, void (*)(Source*)> source_;
};

/// The deck that would give this specification, with its defaults filled in, as JSON.
std::string resolved_deck_text(const RunSpec& spec);

}  // namespace covey
