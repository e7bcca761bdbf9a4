#pragma once

#include <string_view>

#include "covey/detail/models/kepler.hpp"
#include "covey/detail/models/lorenz.hpp"
#include "covey/detail/models/oscillator.hpp"
#include "covey/detail/models/projectile.hpp"
#include "covey/detail/models/robertson.hpp"

namespace covey {

/// Calls `visit(name, model)` for each model that a deck can name.
template <class Visit>
void for_each_builtin_model(Visit visit) {
  visit(std::string_view("oscillator"), Oscillator{});
  visit(std::string_view("lorenz"), Lorenz{});
  visit(std::string_view("kepler"), Kepler{});
  visit(std::string_view("robertson"), Robertson{});
  visit(std::string_view("projectile"), Projectile{});
}

}  // namespace covey
