#pragma once

#include "covey/detail/io/hdf5_results.hpp"
#include "covey/detail/io/sample_reader.hpp"

namespace covey::hdf5 {

/// What libcovey_hdf5 has for a libcovey that does not hold the other files here.
struct Module {
  decltype(&objection_to_hdf5) objection;
  decltype(&open_samples_hdf5) open_samples;
  decltype(&create_results_hdf5) create_results;
  decltype(&prepare_hdf5_for_a_program) prepare;
};

}  // namespace covey::hdf5

extern "C" const covey::hdf5::Module* covey_hdf5_module();
