#pragma once

// This header has no Kokkos in it, so that nvcc need not compile the files that use it.

#include "covey/detail/cells/advance_report.hpp"
#include "covey/detail/cells/cell_array.hpp"
#include "covey/detail/codegen/toolchain.hpp"
#include "covey/detail/deck/run_spec.hpp"
#include "covey/detail/direct/runner.hpp"

namespace covey {

struct CallersArray {
  CellArray array;
  bool is_on_host = true;  ///< A GPU's build then copies it.
};

/// An Integrator for a specification, in either precision.
class CellRunner : public Runner {
 public:
  virtual std::int64_t cells() const = 0;
  virtual AdvanceReport advance(const CallersArray& u, const CallersArray& p, double t, double dt,
                                const CallersArray& mask) = 0;

  // These copy one value for each cell to the host, or from it.
  /// See Integrator::withdraw.
  virtual void withdraw() = 0;
  virtual void get_statuses(std::uint8_t* statuses) = 0;
  virtual void get_global_errors(double* errors) = 0;
  virtual void get_step_sizes(double* sizes) = 0;
  virtual void set_step_sizes(const double* sizes) = 0;
};

/// It is collective among the specification's ranks.
std::unique_ptr<CellRunner> make_cell_runner(RunSpec spec, std::int64_t cells,
                                             const codegen::Waiting& waiting);

}  // namespace covey
