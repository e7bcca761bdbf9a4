#include "covey/steppers/tableaux.hpp"

#include <algorithm>
#include <vector>

#include "covey/base/error.hpp"
#include "covey/steppers/rk4.hpp"

namespace covey {
namespace {

using Row = std::vector<double>;

template <class Real>
Combination<Real> combination(const Row& weights, double scale = 1) {
  Combination<Real> result;
  result.scale = static_cast<Real>(scale);
  for (int slope = 0; slope < std::ssize(weights); ++slope) {
    if (weights[slope] == 0) continue;
    result.slopes[result.terms] = slope;
    result.weights[result.terms++] = static_cast<Real>(weights[slope]);
  }
  return result;
}

template <class Real>
ExplicitTableau<Real> from_rows(const Row& nodes, const std::vector<Row>& rows, const Row& solution) {
  ExplicitTableau<Real> tableau;
  tableau.stages = tableau.end_stage = static_cast<int>(nodes.size());
  for (int stage = 1; stage < tableau.stages; ++stage) {
    tableau.nodes[stage] = static_cast<Real>(nodes[stage]);
    tableau.rows[stage] = combination<Real>(rows[stage - 1]);
  }
  tableau.solution = combination<Real>(solution);
  return tableau;
}

template <class Real>
void add_dense_stage(ExplicitTableau<Real>& tableau, double node, const Row& weights) {
  const int stage = tableau.stages + ++tableau.dense_stages;
  tableau.nodes[stage] = static_cast<Real>(node);
  tableau.rows[stage] = combination<Real>(weights);
}

template <class Real>
void add_dense_row(ExplicitTableau<Real>& tableau, const Row& weights) {
  tableau.beyond_cubic[tableau.dense_rows++ - cubic_rows] = combination<Real>(weights);
}

/// With the fixed-step kernels' factoring, so that saved times do not change a result's bits.
template <class Real>
ExplicitTableau<Real> rk4() {
  const auto factored = [](const TableauRow<4>& row) {
    return combination<Real>({std::begin(row.weights), std::end(row.weights)}, row.scale);
  };
  ExplicitTableau<Real> tableau;
  tableau.stages = Rk4Tableau::stages;
  for (int stage = 1; stage < tableau.stages; ++stage) {
    tableau.nodes[stage] = static_cast<Real>(Rk4Tableau::nodes[stage]);
    tableau.rows[stage] = factored(Rk4Tableau::rows[stage]);
  }
  tableau.solution = factored(Rk4Tableau::solution);
  tableau.end_stage = tableau.stages - 1;
  return tableau;
}

/// Dormand and Prince's pair of orders 5 and 4, with Shampine's interpolant of order 4.
template <class Real>
ExplicitTableau<Real> dopri5() {
  const Row solution{35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84, 0};
  auto tableau = from_rows<Real>({0, 0.2, 0.3, 0.8, 8.0 / 9, 1},
                                 {{0.2},
                                  {3.0 / 40, 9.0 / 40},
                                  {44.0 / 45, -56.0 / 15, 32.0 / 9},
                                  {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
                                  {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656}},
                                 solution);
  tableau.error = combination<Real>(
      {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40});
  add_dense_row(tableau,
                {-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799, -10690763975.0 / 1880347072,
                 701980252875.0 / 199316789632, -1453857185.0 / 822651844, 69997945.0 / 29380423});
  return tableau;
}

/// An interpolant of order 7. Each further stage takes its argument from the best interpolant of the stages
/// before it, of order 5, 5, 6, 6 and 6. Every row is the shortest that meets its order conditions without
/// stages 1 to 4.
template <class Real>
void add_rkf78_interpolant(ExplicitTableau<Real>& tableau) {
  add_dense_stage(tableau, 0.1,
                  {0.030101196490554847, 0, 0, 0, 0, -0.014204794823045123, 0.013341174512916224,
                   0.0430831485932567, -0.007891170082503358, 0.009606362317071043, -0.0013790378329350613,
                   0.030101196490554847, -0.0013790378329350613, -0.0013790378329350613});
  add_dense_stage(tableau, 0.9,
                  {0.014374552847490348, 0, 0, 0, 0, 0.35103664285714287, 0.19932966312741313,
                   0.1756864198841699, 0.03273263947876448, 0.031254936776061774, 0.00865271163127413,
                   0.014374552847490348, 0.00865271163127413, -0.024270506756756755, 0.08817567567567568});
  add_dense_stage(
      tableau, 0.25,
      {0.018660975601922834, 0, 0, 0, 0, 0.007024507822724326, -0.00828929278703083, 0.11143199099675295,
       -0.0016067211814730718, 0.005875859055013415, 0.0018290285656151952, 0.018660975601922834,
       0.0018290285656151952, -0.005543770623330665, 0.0913036796303231, 0.008823738751944716});
  add_dense_stage(tableau, 0.5,
                  {0.028092624272450732, 0, 0, 0, 0, 0.1153309502861896, -0.02544775840731356,
                   0.1109596704157012, 0.005659611118880005, 0.014185075420318428, -0.011444656405625196,
                   0.028092624272450732, -0.011444656405625196, 0.02228758911173466, 0.023356641724794645,
                   0.01495271941392118, 0.18541956518212274});
  add_dense_stage(tableau, 0.75,
                  {0.016935064249517375, 0, 0, 0, 0, 0.2529078185328185, 0.1512397442084942,
                   0.25043737934362936, 0.02200489412403475, 0.028204746319980694, 0.01976973485762548,
                   0.032474285111003864, 0.004230513996138996, -0.011987964527027026, 0, -0.09516916255197505,
                   0.011538461538461539, 0.0674144847972973});
  add_dense_row(tableau, {-8.414306925473964, 0, 0, 0, 0, 9.90437430421538, -9.23753909071164,
                          24.968015926818424, -0.08576879204114059, 2.052078396554488, 3.800061491022769,
                          2.562418101242224, -7.176663535693419, 2.7293157484705945, 0, 7.793676683638305,
                          -23.473934880234246, -6.101342946792709, 0.6796155189849347});
  add_dense_row(tableau, {8.270681755149862, 0, 0, 0, 0, -11.460063013225874, 9.02978220973628,
                          -27.231058760153843, -0.004428504092031248, -2.270731064710164, -3.9085178976535344,
                          -2.9810516815486943, 7.343215539045022, 5.053869791436098, 0, -22.419105735776085,
                          28.017544770890325, 4.928279694822334, 7.631582896080303});
  add_dense_row(tableau, {22.20640074525676, 0, 0, 0, 0, -34.49824193712449, 29.317475499102372,
                          -84.10880092865303, 0.12011329902044007, -6.969028977714273, -10.868868678375058,
                          -10.478724708010438, 21.816256774892143, -8.966313701575261, 0, -22.645044681215502,
                          101.91146562813925, 1.4877013517276934, 1.675610314529385});
  add_dense_row(tableau, {-21.277774682160473, 0, 0, 0, 0, 37.39323576595301, -27.84556221469446,
                          87.23481901944336, 0.1155666367299994, 7.308090463863613, 10.850245154847789,
                          11.169206175925778, -21.596735703238462, -9.514488133592293, 0, 71.15111414939076,
                          -117.12376476051008, 24.56125097914073, -52.42520285109927});
}

/// Fehlberg's pair, advanced with its order 8.
template <class Real>
ExplicitTableau<Real> rkf78() {
  auto tableau = from_rows<Real>(
      {0, 2.0 / 27, 1.0 / 9, 1.0 / 6, 5.0 / 12, 0.5, 5.0 / 6, 1.0 / 6, 2.0 / 3, 1.0 / 3, 1, 0, 1},
      {{2.0 / 27},
       {1.0 / 36, 1.0 / 12},
       {1.0 / 24, 0, 1.0 / 8},
       {5.0 / 12, 0, -25.0 / 16, 25.0 / 16},
       {1.0 / 20, 0, 0, 1.0 / 4, 1.0 / 5},
       {-25.0 / 108, 0, 0, 125.0 / 108, -65.0 / 27, 125.0 / 54},
       {31.0 / 300, 0, 0, 0, 61.0 / 225, -2.0 / 9, 13.0 / 900},
       {2, 0, 0, -53.0 / 6, 704.0 / 45, -107.0 / 9, 67.0 / 90, 3},
       {-91.0 / 108, 0, 0, 23.0 / 108, -976.0 / 135, 311.0 / 54, -19.0 / 60, 17.0 / 6, -1.0 / 12},
       {2383.0 / 4100, 0, 0, -341.0 / 164, 4496.0 / 1025, -301.0 / 82, 2133.0 / 4100, 45.0 / 82, 45.0 / 164,
        18.0 / 41},
       {3.0 / 205, 0, 0, 0, 0, -6.0 / 41, -3.0 / 205, -3.0 / 41, 3.0 / 41, 6.0 / 41},
       {-1777.0 / 4100, 0, 0, -341.0 / 164, 4496.0 / 1025, -289.0 / 82, 2193.0 / 4100, 51.0 / 82, 33.0 / 164,
        12.0 / 41, 0, 1}},
      {0, 0, 0, 0, 0, 34.0 / 105, 9.0 / 35, 9.0 / 35, 9.0 / 280, 9.0 / 280, 0, 41.0 / 840, 41.0 / 840});
  tableau.error = combination<Real>({1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, -1, -1}, 41.0 / 840);
  // The sixth difference of the stages, scaled so that y' = cos t ends near its tolerance.
  tableau.quadrature_error = combination<Real>({1, 0, 0, 0, 0, -20, -6, -6, 15, 15, 0, 0, 1}, 5e-5);
  add_rkf78_interpolant(tableau);
  return tableau;
}

int terms_in(const ExplicitTableau<double>& tableau) {
  int terms = tableau.solution.terms + tableau.error.terms;
  for (int stage = 1; stage < tableau.stages; ++stage) terms += tableau.rows[stage].terms;
  return terms;
}

}  // namespace

template <class Real>
ExplicitTableau<Real> explicit_tableau(Scheme scheme) {
  switch (scheme) {
    case Scheme::rk4:
      return rk4<Real>();
    case Scheme::dopri5:
      return dopri5<Real>();
    case Scheme::rkf78:
      return rkf78<Real>();
    default:
      throw InputError(std::string(name_of(scheme)) + " is not an explicit method");
  }
}

template <class Real>
RosenbrockTableau<Real> rosenbrock_tableau(Scheme scheme) {
  if (scheme == Scheme::rodas4) return rodas4_tableau<Real>();
  throw InputError(std::string(name_of(scheme)) + " is not a Rosenbrock method");
}

/// Hairer and Wanner's RODAS, of orders 4 and 3.
template <class Real>
RosenbrockTableau<Real> rodas4_tableau() {
  constexpr RosenbrockTableau<double> exact{
      0.25,
      {0, 0.386, 0.21, 0.63, 1, 1},
      {0.25, -0.1043, 0.1035, -0.0362, 0, 0},
      {{},
       {1.544},
       {0.9466785280815826, 0.2557011698983284},
       {3.314825187068521, 2.896124015972201, 0.9986419139977817},
       {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950},
       {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1}},
      {{},
       {-5.6688},
       {-2.430093356833875, -0.2063599157091915},
       {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
       {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160},
       {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136, -6.058818238834054}},
      {{10.12623508344586, -7.487995877610167, -34.80091861555747, -7.992771707568823, 1.025137723295662},
       {-0.6762803392801253, 6.087714651680015, 16.43084320892478, 24.76722511418386, -6.594389125716872}}};
  RosenbrockTableau<Real> tableau{};
  tableau.gamma = static_cast<Real>(exact.gamma);
  for (int i = 0; i < exact.stages; ++i) {
    tableau.nodes[i] = static_cast<Real>(exact.nodes[i]);
    tableau.time_weights[i] = static_cast<Real>(exact.time_weights[i]);
    for (int row = 0; row < 2 && i + 1 < exact.stages; ++row)
      tableau.dense[row][i] = static_cast<Real>(exact.dense[row][i]);
    for (int j = 0; j < i; ++j) {
      tableau.a[i][j] = static_cast<Real>(exact.a[i][j]);
      tableau.c[i][j] = static_cast<Real>(exact.c[i][j]);
    }
  }
  return tableau;
}

int dense_rows_of(Scheme scheme) {
  return needs_jacobian(scheme) ? cubic_rows : explicit_tableau<double>(scheme).dense_rows;
}

int step_instructions(Scheme scheme, int states, int derivative_instructions, std::int64_t sparse_work) {
  const std::int64_t n = states;
  const std::int64_t derivative = derivative_instructions;
  std::int64_t count = 0;
  if (needs_jacobian(scheme)) {
    constexpr int stages = RosenbrockTableau<double>::stages;
    const std::int64_t dense_work = n * (n * n - 1) / 3 + stages * n * n;
    count = stages * (derivative + n * stages) + (sparse_work < 0 ? dense_work : sparse_work);
  } else {
    const ExplicitTableau<double> tableau = explicit_tableau<double>(scheme);
    count = tableau.stages * derivative + n * terms_in(tableau);
  }
  return static_cast<int>(std::min<std::int64_t>(count, INT32_MAX));
}

int step_additions(Scheme scheme, int states, int derivative_additions) {
  if (needs_jacobian(scheme)) return RosenbrockTableau<double>::stages * derivative_additions;
  // RK4's last stage has weight 1. Every other term of every method is a multiply or an FMA.
  return explicit_tableau<double>(scheme).stages * derivative_additions +
         (scheme == Scheme::rk4 ? states : 0);
}

int step_flops(Scheme scheme, int states, int derivative_flops) {
  const ExplicitTableau<double> tableau = explicit_tableau<double>(scheme);
  return tableau.stages * derivative_flops + 2 * states * terms_in(tableau);
}

template ExplicitTableau<double> explicit_tableau(Scheme);
template ExplicitTableau<float> explicit_tableau(Scheme);
template RosenbrockTableau<double> rosenbrock_tableau(Scheme);
template RosenbrockTableau<float> rosenbrock_tableau(Scheme);
template RosenbrockTableau<double> rodas4_tableau();
template RosenbrockTableau<float> rodas4_tableau();

}  // namespace covey
