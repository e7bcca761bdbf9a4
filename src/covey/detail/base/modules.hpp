#pragma once

namespace covey {

/// A function of one of the libraries that lie beside a shared libcovey, such as "hdf5". They are loaded only
/// when needed, since each brings dozens of others. Throws std::runtime_error if it cannot be loaded.
void* function_of_module(const char* module, const char* name);

}  // namespace covey
