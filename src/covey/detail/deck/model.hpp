#pragma once

#include "covey/detail/deck/column_file.hpp"

namespace covey {

struct Records;

/// Equations and stops, or a model in C++, that stand in no deck.
struct GivenModel {
  std::string equations;
  std::vector<StopText> stops;
  std::shared_ptr<const CppModel> in_cpp = nullptr;
};

/// Whether `read_model` reads this key.
bool is_key_of_model(std::string_view path);

/// Reads [model] and [[stop]], unless they are `given`, and the model's events, tables and outputs. `text` is
/// the deck as written, and `records` are a caller's or null. Collective.
void read_model(const Section& root, const std::string& text, const DeckFolder& folder,
                const std::optional<GivenModel>& given, const std::shared_ptr<const Records>& records,
                RunSpec& spec);

}  // namespace covey
