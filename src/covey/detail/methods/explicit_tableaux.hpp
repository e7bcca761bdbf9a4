#pragma once

// The coefficients of the explicit Runge-Kutta methods.

#include <initializer_list>
#include <stdexcept>

#include "covey/detail/methods/rk4.hpp"
#include "covey/detail/methods/tableau.hpp"

namespace covey {
namespace tableaux {

using Row = std::initializer_list<double>;

template <class Real, class Weights = Row>
constexpr Combination<Real> combination(const Weights& weights, double scale = 1) {
  Combination<Real> result;
  result.scale = static_cast<Real>(scale);
  for (int stage = 0; stage < std::ssize(weights); ++stage) {
    if (std::data(weights)[stage] == 0) continue;
    result.stages[result.terms] = stage;
    result.weights[result.terms++] = static_cast<Real>(std::data(weights)[stage]);
  }
  return result;
}

template <class Real>
constexpr ExplicitTableau<Real> from_rows(const Row& nodes, std::initializer_list<Row> rows,
                                          const Row& solution) {
  ExplicitTableau<Real> tableau;
  tableau.stages = tableau.end_stage = static_cast<int>(nodes.size());
  for (int stage = 1; stage < tableau.stages; ++stage) {
    tableau.nodes[stage] = static_cast<Real>(nodes.begin()[stage]);
    tableau.rows[stage] = combination<Real>(rows.begin()[stage - 1]);
  }
  tableau.solution = combination<Real>(solution);
  return tableau;
}

template <class Real>
constexpr void add_dense_stage(ExplicitTableau<Real>& tableau, double node, const Row& weights) {
  const int stage = tableau.stages + ++tableau.dense_stages;
  tableau.nodes[stage] = static_cast<Real>(node);
  tableau.rows[stage] = combination<Real>(weights);
}

template <class Real>
constexpr void add_dense_row(ExplicitTableau<Real>& tableau, const Row& weights) {
  tableau.beyond_cubic[tableau.dense_rows++ - cubic_rows] = combination<Real>(weights);
}

/// With the fixed-step kernels' factoring, so that saved times do not change a result's bits.
template <class Real>
constexpr ExplicitTableau<Real> rk4() {
  const auto factored = [](const TableauRow<4>& row) { return combination<Real>(row.weights, row.scale); };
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
constexpr ExplicitTableau<Real> dopri5() {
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

/// Tsitouras's pair of orders 5 and 4, with its interpolant of order 4.
template <class Real>
constexpr ExplicitTableau<Real> tsit5() {
  auto tableau = from_rows<Real>(
      {0, 0.161, 0.327, 0.9, 0.9800255409045097, 1},
      {{0.161},
       {-0.008480655492356989, 0.335480655492357},
       {2.8971530571054935, -6.359448489975075, 4.3622954328695815},
       {5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525},
       {5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401, -0.028269050394068383}},
      {0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081,
       2.324710524099774});
  tableau.error = combination<Real>({0.0017800110522257773, 0.0008164344596567463, -0.007880878010261994,
                                     0.1447110071732629, -0.5823571654525552, 0.45808210592918686,
                                     -0.015151515151515152});
  add_dense_row(tableau, {-1.0530884977290216, 0.1017, 2.490627285651253, -16.548102889244902,
                          47.37952196281928, -34.87065786149661, 2.5});
  return tableau;
}

/// Dormand and Prince's method of order 8, with the estimates of orders 5 and 3 and the interpolant of order
/// 7 that Hairer, Nørsett and Wanner give it.
template <class Real>
constexpr ExplicitTableau<Real> dop853() {
  auto tableau = from_rows<Real>(
      {0, 0.05260015195876773, 0.0789002279381516, 0.1183503419072274, 0.2816496580927726, 0.3333333333333333,
       0.25, 0.3076923076923077, 0.6512820512820513, 0.6, 0.8571428571428571, 1},
      {{0.05260015195876773},
       {0.0197250569845379, 0.0591751709536137},
       {0.02958758547680685, 0, 0.08876275643042054},
       {0.2413651341592667, 0, -0.8845494793282861, 0.924834003261792},
       {0.037037037037037035, 0, 0, 0.17082860872947386, 0.12546768756682242},
       {0.037109375, 0, 0, 0.17025221101954405, 0.06021653898045596, -0.017578125},
       {0.03709200011850479, 0, 0, 0.17038392571223998, 0.10726203044637328, -0.015319437748624402,
        0.008273789163814023},
       {0.6241109587160757, 0, 0, -3.3608926294469414, -0.868219346841726, 27.59209969944671,
        20.154067550477894, -43.48988418106996},
       {0.47766253643826434, 0, 0, -2.4881146199716677, -0.590290826836843, 21.230051448181193,
        15.279233632882423, -33.28821096898486, -0.020331201708508627},
       {-0.9371424300859873, 0, 0, 5.186372428844064, 1.0914373489967295, -8.149787010746927,
        -18.52006565999696, 22.739487099350505, 2.4936055526796523, -3.0467644718982196},
       {2.273310147516538, 0, 0, -10.53449546673725, -2.0008720582248625, -17.9589318631188,
        27.94888452941996, -2.8589982771350235, -8.87285693353063, 12.360567175794303, 0.6433927460157636}},
      {0.054293734116568765, 0, 0, 0, 0, 4.450312892752409, 1.8915178993145003, -5.801203960010585,
       0.3111643669578199, -0.1521609496625161, 0.20136540080403034, 0.04471061572777259});
  tableau.error = combination<Real>({0.01312004499419488, 0, 0, 0, 0, -1.2251564463762044,
                                     -0.4957589496572502, 1.6643771824549864, -0.35032884874997366,
                                     0.3341791187130175, 0.08192320648511571, -0.022355307863886294});
  tableau.coarse_error = combination<Real>({-0.18980075407240762, 0, 0, 0, 0, 4.450312892752409,
                                            1.8915178993145003, -5.801203960010585, -0.4226823213237919,
                                            -0.1521609496625161, 0.20136540080403034, 0.02265179219836082});
  add_dense_stage(
      tableau, 0.1,
      {0.056167502283047954, 0, 0, 0, 0, 0, 0.25350021021662483, -0.2462390374708025, -0.12419142326381637,
       0.15329179827876568, 0.00820105229563469, 0.007567897660545699, -0.008298});
  add_dense_stage(
      tableau, 0.2,
      {0.03183464816350214, 0, 0, 0, 0, 0.028300909672366776, 0.053541988307438566, -0.05492374857139099, 0,
       0, -0.00010834732869724932, 0.0003825710908356584, -0.00034046500868740456, 0.1413124436746325});
  add_dense_stage(
      tableau, 0.7777777777777778,
      {-0.42889630158379194, 0, 0, 0, 0, -4.697621415361164, 7.683421196062599, 4.06898981839711,
       0.3567271874552811, 0, 0, 0, -0.0013990241651590145, 2.9475147891527724, -9.15095847217987});
  add_dense_row(tableau,
                {-8.428938276109013, 0, 0, 0, 0, 0.5667149535193777, -3.0689499459498917, 2.38466765651207,
                 2.117034582445028, -0.871391583777973, 2.2404374302607883, 0.6315787787694688,
                 -0.08899033645133331, 18.148505520854727, -9.194632392478356, -4.436036387594894});
  add_dense_row(tableau,
                {10.427508642579134, 0, 0, 0, 0, 242.28349177525817, 165.20045171727028, -374.5467547226902,
                 -22.113666853125306, 7.733432668472264, -30.674084731089398, -9.332130526430229,
                 15.697238121770845, -31.139403219565178, -9.35292435884448, 35.81684148639408});
  add_dense_row(tableau,
                {19.985053242002433, 0, 0, 0, 0, -387.0373087493518, -189.17813819516758, 527.8081592054236,
                 -11.57390253995963, 6.8812326946963, -1.0006050966910838, 0.7777137798053443,
                 -2.778205752353508, -60.19669523126412, 84.32040550667716, 11.99229113618279});
  add_dense_row(tableau,
                {-25.69393346270375, 0, 0, 0, 0, -154.18974869023643, -231.5293791760455, 357.6391179106141,
                 93.40532418362432, -37.45832313645163, 104.0996495089623, 29.8402934266605,
                 -43.53345659001114, 96.32455395918828, -39.17726167561544, -149.72683625798564});
  return tableau;
}

/// An interpolant of order 7. Each further stage takes its argument from the best interpolant of the stages
/// before it, of order 5, 5, 6, 6 and 6. Every row is the shortest that meets its order conditions without
/// stages 1 to 4.
template <class Real>
constexpr void add_rkf78_interpolant(ExplicitTableau<Real>& tableau) {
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
constexpr ExplicitTableau<Real> rkf78() {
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

}  // namespace tableaux

/// `auto` has that of its explicit steps. A Rosenbrock or Taylor method has one without stages.
template <class Real>
constexpr ExplicitTableau<Real> explicit_tableau(Scheme scheme) {
  switch (scheme) {
    case Scheme::rk4:
      return tableaux::rk4<Real>();
    case Scheme::dopri5:
      return tableaux::dopri5<Real>();
    case Scheme::rkf78:
      return tableaux::rkf78<Real>();
    case Scheme::tsit5:
    case Scheme::automatic:
      return tableaux::tsit5<Real>();
    case Scheme::dop853:
      return tableaux::dop853<Real>();
    default:
      if (takes_increments(scheme)) return tableaux::from_rows<Real>({0}, {}, {1});
      return facts_of(scheme).stepper != StepperKind::runge_kutta
                 ? ExplicitTableau<Real>{}
                 : throw std::logic_error("covey: a method has no tableau");
  }
}

}  // namespace covey
