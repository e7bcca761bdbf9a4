/* Cells that move between ranks, from C. Each rank prints the cells that it has received, its first cell's x,
 * and what it is told after the last rank has given a bad array. With an argument, that rank instead has this
 * rtol, or for `none` no value of omega. */
#include <covey/capi/covey.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { cells = 200 };

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double states[cells][2];
  for (int cell = 0; cell < cells; ++cell) {
    states[cell][0] = 1;
    states[cell][1] = 0;
  }
  covey_array u = {states, COVEY_FLOAT64, COVEY_HOST, 2, {cells, 2}, {2, 1}};
  covey_plan* plan = NULL;
  covey_advance_report report = {0};
  const char* mistake = argc > 1 && rank == size - 1 ? argv[1] : NULL;
  const int lacks_omega = mistake != NULL && strcmp(mistake, "none") == 0;
  const int failed = covey_create("x' = v; v' = -omega^2 * x", NULL, 0, &plan) ||
                     (!lacks_omega && covey_constant(plan, "omega", rank == 0 ? 50 : 1)) ||
                     (mistake != NULL && !lacks_omega && covey_set(plan, "solver.rtol", mistake)) ||
                     covey_set_communicator(plan, MPI_Comm_c2f(MPI_COMM_WORLD)) ||
                     covey_advance(plan, &u, NULL, 0, 1, NULL, NULL) ||
                     covey_advance(plan, &u, NULL, 1, 1, NULL, &report);
  if (rank == size - 1) u.extents[0] = cells - 1;
  if (!failed) covey_advance(plan, &u, NULL, 2, 1, NULL, NULL);
  printf("%d %d %.3f %s\n", rank, (int)report.received, states[0][0], covey_message());
  covey_destroy(plan);
  MPI_Finalize();
  return failed && argc == 1;
}
