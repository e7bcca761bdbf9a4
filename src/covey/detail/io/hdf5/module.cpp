#include "covey/detail/io/hdf5/module.hpp"

// libcovey has functions of the same names, so this library is linked to prefer its own.
const covey::hdf5::Module* covey_hdf5_module() {
  static constexpr covey::hdf5::Module functions{covey::objection_to_hdf5, covey::open_samples_hdf5,
                                                 covey::create_results_hdf5,
                                                 covey::prepare_hdf5_for_a_program};
  return &functions;
}
