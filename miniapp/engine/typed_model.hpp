#pragma once

#include "deck/deck.hpp"

namespace covey::app {

/// Collective. Puts the deck's equations in every rank's cache, unless they are there, and returns their
/// file.
std::filesystem::path compile_equations(const Deck& deck);

}  // namespace covey::app
