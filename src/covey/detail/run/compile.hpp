#pragma once

#include "covey/detail/codegen/model_as_data.hpp"
#include "covey/detail/deck/run_spec.hpp"

namespace covey {

/// These two are for a run whose kernels are not built in. The C++ is what a GPU's build compiles.
codegen::Request request_of(const RunSpec& spec, Variant variant);
std::string source_of(const RunSpec& spec);

codegen::CachedModel cached_model_of(const codegen::Request& request, Variant variant);

/// Collective. Puts the code of a request in every rank's cache, if the run is to wait for the compiler: on a
/// GPU, or under COVEY_COMPILE=always.
void compile_before_run(const RunSpec& spec, const codegen::Request& request,
                        const codegen::Waiting& waiting);

}  // namespace covey
