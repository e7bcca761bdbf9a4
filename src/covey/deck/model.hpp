#pragma once

#include "covey/deck/section.hpp"

namespace covey {

void use_equations(std::shared_ptr<const Equations> equations, RunSpec& spec);

/// Reads [model] and [[stop]]. `text` is the deck as written, in which a mistake in an equation is found.
void read_model(const Section& root, const std::string& text, RunSpec& spec);

}  // namespace covey
