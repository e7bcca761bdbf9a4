#pragma once

#include <stdexcept>

namespace covey {

/// A bad argument, deck or file. Numerical trouble is never thrown: it is a sample's Status.
class InputError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A kernel that the GPU could not launch, with the driver's reason.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace covey
