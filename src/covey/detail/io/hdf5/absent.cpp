// What a build without HDF5 has in place of the other files here.

#include "covey/detail/base/error.hpp"
#include "covey/detail/io/hdf5_results.hpp"
#include "covey/detail/io/sample_reader.hpp"

namespace covey {

std::string objection_to_hdf5(int /*ranks*/) {
  return "this covey was built without HDF5; use CSV, or build with -DCOVEY_WITH_HDF5=ON";
}

std::unique_ptr<SampleReader> open_samples_hdf5(const std::filesystem::path& path, const Names& /*known*/) {
  throw InputError(printable(path.string()) + ": " + objection_to_hdf5());
}

std::unique_ptr<Hdf5Results> create_results_hdf5(const Ranks& /*ranks*/,
                                                 const std::filesystem::path& /*path*/,
                                                 const std::string& name, const ResultsHeading& /*heading*/) {
  throw InputError(name + ": " + objection_to_hdf5());
}

void prepare_hdf5_for_a_program() {}

}  // namespace covey
