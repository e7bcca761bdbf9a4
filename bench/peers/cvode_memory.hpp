#pragma once

#include <cvode/cvode.h>
#include <nvector/nvector_serial.h>

#include <sundials/sundials_context.hpp>

namespace covey::peers {

/// What one thread's BDF solver allocates. Its user supplies the matrix and the linear solver.
struct CvodeMemory {
  sundials::Context context;
  N_Vector y;
  SUNMatrix matrix = nullptr;
  SUNLinearSolver linear_solver = nullptr;
  void* integrator = CVodeCreate(CV_BDF, context);

  explicit CvodeMemory(int states) : y(N_VNew_Serial(states, context)) {}
  CvodeMemory(const CvodeMemory&) = delete;
  CvodeMemory& operator=(const CvodeMemory&) = delete;

  ~CvodeMemory() {
    CVodeFree(&integrator);
    SUNLinSolFree(linear_solver);
    SUNMatDestroy(matrix);
    N_VDestroy(y);
  }

  /// Each call refuses a null argument, so this also finds a failed allocation.
  bool connect(CVRhsFn derivative, CVLsJacFn jacobian, void* parameters) const {
    return CVodeInit(integrator, derivative, 0, y) == 0 && CVodeSetUserData(integrator, parameters) == 0 &&
           CVodeSetLinearSolver(integrator, linear_solver, matrix) == 0 &&
           CVodeSetJacFn(integrator, jacobian) == 0;
  }
};

}  // namespace covey::peers
