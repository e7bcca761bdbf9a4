#pragma once

#include "deck/deck.hpp"

namespace covey::app {

/// The C++ of a deck that needs the compiler.
std::string source_of(const Deck& deck);

/// Collective. Puts the deck's equations in every rank's cache, unless they are there, and returns their
/// file.
std::filesystem::path compile_equations(const Deck& deck);

}  // namespace covey::app
