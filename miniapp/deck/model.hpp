#pragma once

#include "deck/section.hpp"

namespace covey::app {

/// Reads [model] and [[stop]]. `text` is the deck as written, in which a mistake in an equation is found.
void read_model(const Section& root, const std::string& text, Deck& deck);

}  // namespace covey::app
