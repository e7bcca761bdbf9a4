// Advances cells with CVODE's BDF and an exact Jacobian. cvode_reactor.py writes mechanism.h, and compiles
// this.
#include <cvode/cvode.h>
#include <math.h>
#include <nvector/nvector_serial.h>
#include <string.h>
#include <sunlinsol/sunlinsol_dense.h>
#include <sunlinsol/sunlinsol_lapackdense.h>

#include "mechanism.h"

static int rates(double t, N_Vector y, N_Vector out, void* pressure) {
  write_rates(NV_DATA_S(y), *(double*)pressure, NV_DATA_S(out));
  return 0;
}

void rates_at(const double* y, double pressure, double* out) { write_rates(y, pressure, out); }

// It is written column by column.
void jacobian_at(const double* y, double pressure, double* restrict out) {
  // The entries that are never written stay 0. A process has one thread.
  static double partials[states + 2 * sums][states];
  write_partials(y, pressure, partials[0]);
  for (int column = 0; column < states; ++column) {
    for (int row = 0; row < states; ++row) {
      double entry = partials[column][row];
      for (int sum = 0; sum < sums; ++sum)
        entry += partials[states + sum][row] * partials[states + sums + sum][column];
      out[column * states + row] = entry;
    }
  }
}

static int jacobian(double t, N_Vector y, N_Vector rate, SUNMatrix out, void* pressure, N_Vector work1,
                    N_Vector work2, N_Vector work3) {
  jacobian_at(NV_DATA_S(y), *(double*)pressure, SM_DATA_D(out));
  return 0;
}

// Each row of T and Y is advanced in place. One that fails gets a NaN. Unless `first_steps` is null, each
// cell starts with the step that it finds there, and leaves its last one for the next call.
void advance_cells(double* rows, int cells, double pressure, double span, double rtol, double atol,
                   int uses_lapack, double* first_steps) {
  SUNContext context;
  SUNContext_Create(0, &context);
  N_Vector y = N_VNew_Serial(states, context);
  memcpy(NV_DATA_S(y), rows, states * sizeof(double));
  SUNMatrix matrix = SUNDenseMatrix(states, states, context);
  SUNLinearSolver solver =
      uses_lapack ? SUNLinSol_LapackDense(y, matrix, context) : SUNLinSol_Dense(y, matrix, context);
  void* memory = CVodeCreate(CV_BDF, context);
  CVodeInit(memory, rates, 0, y);
  CVodeSetUserData(memory, &pressure);
  CVodeSStolerances(memory, rtol, atol);
  CVodeSetMaxNumSteps(memory, 100000);
  CVodeSetLinearSolver(memory, solver, matrix);
  CVodeSetJacFn(memory, jacobian);
  for (double* row = rows; row < rows + (size_t)cells * states; row += states) {
    double reached;
    memcpy(NV_DATA_S(y), row, states * sizeof(double));
    CVodeReInit(memory, 0, y);
    if (first_steps != NULL) CVodeSetInitStep(memory, fmin(*first_steps, span));
    const int flag = CVode(memory, span, y, &reached, CV_NORMAL);
    if (first_steps != NULL) CVodeGetLastStep(memory, first_steps++);
    memcpy(row, NV_DATA_S(y), states * sizeof(double));
    if (flag < 0) row[0] = NAN;
  }
  CVodeFree(&memory);
  SUNLinSolFree(solver);
  SUNMatDestroy(matrix);
  N_VDestroy(y);
  SUNContext_Free(&context);
}
