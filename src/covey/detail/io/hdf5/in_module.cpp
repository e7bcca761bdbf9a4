// What a shared libcovey has in place of the other files here. It loads them when they are first needed.

#include "covey/detail/base/modules.hpp"
#include "covey/detail/io/hdf5/module.hpp"

namespace covey {
namespace {

const hdf5::Module& hdf5_module() {
  static const hdf5::Module* const functions =
      reinterpret_cast<decltype(&covey_hdf5_module)>(function_of_module("hdf5", "covey_hdf5_module"))();
  return *functions;
}

}  // namespace

std::string objection_to_hdf5(int ranks) { return hdf5_module().objection(ranks); }

std::unique_ptr<SampleReader> open_samples_hdf5(const std::filesystem::path& path, const Names& known) {
  return hdf5_module().open_samples(path, known);
}

std::unique_ptr<Hdf5Results> create_results_hdf5(const Ranks& ranks, const std::filesystem::path& path,
                                                 const std::string& name, const ResultsHeading& heading) {
  return hdf5_module().create_results(ranks, path, name, heading);
}

void prepare_hdf5_for_a_program() { hdf5_module().prepare(); }

}  // namespace covey
