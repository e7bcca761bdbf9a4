#include <covey/capi/covey.h>
#include <stdio.h>

enum { samples = 1000 };

int main(void) {
  static double x[samples], omega[samples];
  for (int i = 0; i < samples; ++i) {
    x[i] = 1;
    omega[i] = 1 + 0.01 * i;
  }

  covey_plan* plan = NULL;
  covey_report report = {0};
  const int failed = covey_create("x' = v; v' = -omega^2 * x - 2 * zeta * omega * v", NULL, 0, &plan) ||
                     covey_set(plan, "solver.dt", "0.001") ||
                     covey_input(plan, "x", x, samples, COVEY_FLOAT64, COVEY_HOST) ||
                     covey_output(plan, "x", x, samples, COVEY_FLOAT64, COVEY_HOST) ||
                     covey_input(plan, "omega", omega, samples, COVEY_FLOAT64, COVEY_HOST) ||
                     covey_constant(plan, "v", 0) || covey_constant(plan, "zeta", 0) ||
                     covey_constant(plan, "t_end", 1) || covey_run(plan, samples, NULL, NULL, &report);
  if (failed) {
    fprintf(stderr, "%s\n", covey_message());
  } else {
    printf("%lld steps; x[0] = %.6f\n", (long long)report.sample_steps, x[0]);
  }
  covey_destroy(plan);
  return failed;
}
