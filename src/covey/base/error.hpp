#pragma once

#include <stdexcept>

namespace covey {

/// A bad argument, deck or file. Numerical trouble is never thrown: it is a sample's Status.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace covey
