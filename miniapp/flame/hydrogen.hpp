#pragma once

// Hydrogen's chemistry at constant pressure, as a model in C++. The species, NASA polynomials and rate
// constants are those of the hydrogen and oxygen part of GRI-Mech 3.0 (G. P. Smith and others), as Cantera's
// h2o2.yaml lists them. The tables keep that file's order and its units: cm, mol, s and cal.

#include <iterator>
#include <numbers>
#include <utility>

#include "covey/covey.hpp"

namespace covey::flame {
namespace mechanism {

enum Species : std::int8_t { none = -1, H2, H, O, O2, OH, H2O, HO2, H2O2, AR, N2 };
inline constexpr int species_count = N2 + 1;
/// The species from argon on only collide.
inline constexpr int reacting_count = AR;

/// The elements are H, O, N and Ar.
inline constexpr int element_count = 4;
inline constexpr double atomic_masses[element_count]{1.008, 15.999, 14.007, 39.95};

inline constexpr double gas_constant = 8.31446261815324;  // J / (mol K)
inline constexpr double calorie = 4.184;                  // J
inline constexpr double atmosphere = 101325;              // Pa, and the polynomials' standard pressure
inline constexpr double cubic_centimetre = 1e-6;          // m^3
inline constexpr double middle_temperature = 1000;        // K, where every species changes its polynomial

struct Thermo {
  int atoms[element_count];
  double low[7], high[7];
};

// clang-format off
inline constexpr Thermo thermos[species_count]{
    {{2, 0, 0, 0},
     {2.34433112, 7.98052075e-03, -1.9478151e-05, 2.01572094e-08, -7.37611761e-12, -917.935173, 0.683010238},
     {3.3372792, -4.94024731e-05, 4.99456778e-07, -1.79566394e-10, 2.00255376e-14, -950.158922, -3.20502331}},
    {{1, 0, 0, 0},
     {2.5, 7.05332819e-13, -1.99591964e-15, 2.30081632e-18, -9.27732332e-22, 25473.6599, -0.446682853},
     {2.50000001, -2.30842973e-11, 1.61561948e-14, -4.73515235e-18, 4.98197357e-22, 25473.6599, -0.446682914}},
    {{0, 1, 0, 0},
     {3.1682671, -3.27931884e-03, 6.64306396e-06, -6.12806624e-09, 2.11265971e-12, 29122.2592, 2.05193346},
     {2.56942078, -8.59741137e-05, 4.19484589e-08, -1.00177799e-11, 1.22833691e-15, 29217.5791, 4.78433864}},
    {{0, 2, 0, 0},
     {3.78245636, -2.99673416e-03, 9.84730201e-06, -9.68129509e-09, 3.24372837e-12, -1063.94356, 3.65767573},
     {3.28253784, 1.48308754e-03, -7.57966669e-07, 2.09470555e-10, -2.16717794e-14, -1088.45772, 5.45323129}},
    {{1, 1, 0, 0},
     {3.99201543, -2.40131752e-03, 4.61793841e-06, -3.88113333e-09, 1.3641147e-12, 3615.08056, -0.103925458},
     {3.09288767, 5.48429716e-04, 1.26505228e-07, -8.79461556e-11, 1.17412376e-14, 3858.657, 4.4766961}},
    {{2, 1, 0, 0},
     {4.19864056, -2.0364341e-03, 6.52040211e-06, -5.48797062e-09, 1.77197817e-12, -30293.7267, -0.849032208},
     {3.03399249, 2.17691804e-03, -1.64072518e-07, -9.7041987e-11, 1.68200992e-14, -30004.2971, 4.9667701}},
    {{1, 2, 0, 0},
     {4.30179801, -4.74912051e-03, 2.11582891e-05, -2.42763894e-08, 9.29225124e-12, 294.80804, 3.71666245},
     {4.0172109, 2.23982013e-03, -6.3365815e-07, 1.1424637e-10, -1.07908535e-14, 111.856713, 3.78510215}},
    {{2, 2, 0, 0},
     {4.27611269, -5.42822417e-04, 1.67335701e-05, -2.15770813e-08, 8.62454363e-12, -17702.5821, 3.43505074},
     {4.16500285, 4.90831694e-03, -1.90139225e-06, 3.71185986e-10, -2.87908305e-14, -17861.7877, 2.91615662}},
    {{0, 0, 0, 1},
     {2.5, 0, 0, 0, 0, -745.375, 4.366},
     {2.5, 0, 0, 0, 0, -745.375, 4.366}},
    {{0, 0, 2, 0},
     {3.298677, 1.4082404e-03, -3.963222e-06, 5.641515e-09, -2.444854e-12, -1020.8999, 3.950372},
     {2.92664, 1.4879768e-03, -5.68476e-07, 1.0097038e-10, -6.753351e-15, -922.7977, 5.980528}}};
// clang-format on

constexpr double molar_mass(int species) {
  double mass = 0;
  for (int element = 0; element < element_count; ++element)
    mass += thermos[species].atoms[element] * atomic_masses[element];
  return mass;
}

/// The rate constant is factor * T^power * exp(-energy / RT).
struct Arrhenius {
  double factor = 0, power = 0, energy = 0;
};

struct Efficiency {
  Species species = none;
  double value = 1;
};

/// The efficiency of most species as collision partners, and of those that differ.
struct ThirdBody {
  double usual = 0;
  Efficiency special[4] = {};
};

constexpr ThirdBody only(Species partner) { return {0, {{partner, 1}}}; }

/// Each is reversible. One with a `low_pressure` limit falls off in Troe's form.
struct Reaction {
  Species reactants[2], products[2];
  Arrhenius rate;
  ThirdBody third_body = {};
  Arrhenius low_pressure = {};
  double troe[4] = {};  ///< A, T3, T1 and T2
};

// clang-format off
inline constexpr Reaction reactions[]{
    {{O, O},     {O2, none},   {1.2e17, -1, 0},       {1, {{H2, 2.4}, {H2O, 15.4}, {AR, 0.83}}}},
    {{O, H},     {OH, none},   {5e17, -1, 0},         {1, {{H2, 2}, {H2O, 6}, {AR, 0.7}}}},
    {{O, H2},    {H, OH},      {3.87e4, 2.7, 6260}},
    {{O, HO2},   {OH, O2},     {2e13, 0, 0}},
    {{O, H2O2},  {OH, HO2},    {9.63e6, 2, 4000}},
    {{H, O2},    {HO2, none},  {2.8e18, -0.86, 0},    {1, {{O2, 0}, {H2O, 0}, {N2, 0}, {AR, 0}}}},
    {{H, O2},    {HO2, none},  {2.08e19, -1.24, 0},   only(O2)},
    {{H, O2},    {HO2, none},  {1.126e19, -0.76, 0},  only(H2O)},
    {{H, O2},    {HO2, none},  {2.6e19, -1.24, 0},    only(N2)},
    {{H, O2},    {HO2, none},  {7e17, -0.8, 0},       only(AR)},
    {{H, O2},    {O, OH},      {2.65e16, -0.6707, 17041}},
    {{H, H},     {H2, none},   {1e18, -1, 0},         {1, {{H2, 0}, {H2O, 0}, {AR, 0.63}}}},
    {{H, H},     {H2, none},   {9e16, -0.6, 0},       only(H2)},
    {{H, H},     {H2, none},   {6e19, -1.25, 0},      only(H2O)},
    {{H, OH},    {H2O, none},  {2.2e22, -2, 0},       {1, {{H2, 0.73}, {H2O, 3.65}, {AR, 0.38}}}},
    {{H, HO2},   {O, H2O},     {3.97e12, 0, 671}},
    {{H, HO2},   {O2, H2},     {4.48e13, 0, 1068}},
    {{H, HO2},   {OH, OH},     {8.4e13, 0, 635}},
    {{H, H2O2},  {HO2, H2},    {1.21e7, 2, 5200}},
    {{H, H2O2},  {OH, H2O},    {1e13, 0, 3600}},
    {{OH, H2},   {H, H2O},     {2.16e8, 1.51, 3430}},
    {{OH, OH},   {H2O2, none}, {7.4e13, -0.37, 0},    {1, {{H2, 2}, {H2O, 6}, {AR, 0.7}}},
                               {2.3e18, -0.9, -1700}, {0.7346, 94, 1756, 5182}},
    {{OH, OH},   {O, H2O},     {3.57e4, 2.4, -2110}},
    {{OH, HO2},  {O2, H2O},    {1.45e13, 0, -500}},
    {{OH, H2O2}, {HO2, H2O},   {2e12, 0, 427}},
    {{OH, H2O2}, {HO2, H2O},   {1.7e18, 0, 29410}},
    {{HO2, HO2}, {O2, H2O2},   {1.3e11, 0, -1630}},
    {{HO2, HO2}, {O2, H2O2},   {4.2e14, 0, 12000}},
    {{OH, HO2},  {O2, H2O},    {5e15, 0, 17330}}};
// clang-format on
inline constexpr int reaction_count = static_cast<int>(std::size(reactions));

template <int K>
inline constexpr double molar_mass_of = molar_mass(K);

/// The rates of one state of the gas. Each row of the tables is a template argument, so that it becomes
/// straight code with constants, and a GPU needs no copy of the tables.
///
/// A reverse rate is the forward rate constant times exp(G) of each product and exp(-G) of each reactant,
/// where G = g / RT + log(RT / P0). That takes one exponential a species and none a reaction. Those factors
/// need the range of a double.
template <class T>
class Gas {
 public:
  using State = Vec<T, 1 + species_count>;

  template <int... K, int... R>
  KOKKOS_FORCEINLINE_FUNCTION static State rates(const State& y, const T& pressure,
                                                 std::integer_sequence<int, K...> /*species*/,
                                                 std::integer_sequence<int, R...> /*reactions*/) {
    Gas gas(y[0], pressure);
    const Vec<T, species_count> moles{(y[1 + K] * T(1 / molar_mass_of<K>))...};  // in a gram
    const T density = gas.total_ / (... + moles[K]);
    (gas.template add_species<K>(moles[K], density), ...);
    (gas.template add_reaction<R>(), ...);
    const T volume = T(1) / density;
    const T heat = (... + (gas.enthalpy_[K] * gas.production_[K]));
    return {-(heat * y[0] * volume) / gas.heat_capacity_,
            (gas.production_[K] * T(molar_mass_of<K>) * volume)...};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Gas(const T& temperature, const T& pressure)
      : temperature_(temperature),
        inverse_(T(1) / temperature),
        log_(covey::log(temperature)),
        total_(pressure * inverse_ * T(cubic_centimetre / gas_constant)),
        heat_capacity_(0) {}

  template <int K>
  KOKKOS_FORCEINLINE_FUNCTION void add_species(const T& moles, const T& density) {
    constexpr Thermo thermo = thermos[K];
    const T& x = temperature_;
    const auto is_low = x <= T(middle_temperature);
    Vec<T, 7> a;
    COVEY_UNROLL
    for (int k = 0; k < 7; ++k) a[k] = covey::select(is_low, T(thermo.low[k]), T(thermo.high[k]));
    const T x2 = x * x;
    const Vec<T, 4> terms{a[1] * x, a[2] * x2, a[3] * (x2 * x), a[4] * (x2 * x2)};
    heat_capacity_ = covey::fma(moles, a[0] + terms[0] + terms[1] + terms[2] + terms[3], heat_capacity_);
    concentration_[K] = moles * density;
    production_[K] = enthalpy_[K] = T(0);
    if constexpr (K < reacting_count) {
      const T rest = covey::fma(a[5], inverse_, a[0]);
      enthalpy_[K] = weighted_sum(terms, {1. / 2, 1. / 3, 1. / 4, 1. / 5}, rest);
      const T gibbs = weighted_sum(terms, {-1. / 2, -1. / 6, -1. / 12, -1. / 20}, rest - a[0] * log_ - a[6]);
      const T factor = covey::exp(gibbs) * (x * T(gas_constant / (atmosphere * cubic_centimetre)));
      activity_[K] = concentration_[K] * factor;
      inverse_factor_[K] = T(1) / factor;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static T weighted_sum(const Vec<T, 4>& terms, const Vec<double, 4>& weights,
                                                    T sum) {
    COVEY_UNROLL
    for (int k = 0; k < 4; ++k) sum = covey::fma(terms[k], T(weights[k]), sum);
    return sum;
  }

  template <int R>
  KOKKOS_FORCEINLINE_FUNCTION void add_reaction() {
    constexpr Reaction reaction = reactions[R];
    constexpr Species a = reaction.reactants[0], b = reaction.reactants[1];
    constexpr Species c = reaction.products[0], d = reaction.products[1];
    T reverse = activity_[c] * (inverse_factor_[a] * inverse_factor_[b]);
    if constexpr (d != none) reverse = reverse * activity_[d];
    T progress = rate_constant<R>() * (concentration_[a] * concentration_[b] - reverse);
    if constexpr (reaction.low_pressure.factor != 0) {
      progress = progress * falloff<R>();
    } else if constexpr (reaction.third_body.special[0].species != none) {
      progress = progress * partners<R>();
    }
    production_[a] = production_[a] - progress;
    production_[b] = production_[b] - progress;
    production_[c] = production_[c] + progress;
    if constexpr (d != none) production_[d] = production_[d] + progress;
  }

  KOKKOS_FORCEINLINE_FUNCTION T arrhenius(double factor, double power, double energy) const {
    return T(factor) * covey::exp(covey::fma(T(power), log_, T(-energy * calorie / gas_constant) * inverse_));
  }

  template <int R>
  KOKKOS_FORCEINLINE_FUNCTION T rate_constant() const {
    constexpr Arrhenius rate = reactions[R].rate;
    if constexpr (rate.energy == 0 && rate.power == 0) {
      return T(rate.factor);
    } else if constexpr (rate.energy == 0 && rate.power == -1) {
      return T(rate.factor) * inverse_;
    } else if constexpr (rate.energy == 0 && rate.power == -2) {
      return T(rate.factor) * (inverse_ * inverse_);
    } else {
      return arrhenius(rate.factor, rate.power, rate.energy);
    }
  }

  /// The concentration of the third bodies, each weighted by its efficiency.
  template <int R>
  KOKKOS_FORCEINLINE_FUNCTION T partners() const {
    constexpr ThirdBody third_body = reactions[R].third_body;
    T sum = third_body.usual != 0 ? T(third_body.usual) * total_ : T(0);
    COVEY_UNROLL
    for (const Efficiency& one : third_body.special) {
      if (one.species != none)
        sum = covey::fma(T(one.value - third_body.usual), concentration_[one.species], sum);
    }
    return sum;
  }

  /// The share of its limit at high pressure that a rate has.
  template <int R>
  KOKKOS_FORCEINLINE_FUNCTION T falloff() const {
    constexpr Reaction reaction = reactions[R];
    constexpr Arrhenius low = reaction.low_pressure, high = reaction.rate;
    const T reduced =
        partners<R>() * arrhenius(low.factor / high.factor, low.power - high.power, low.energy - high.energy);
    const T centre =
        covey::log10(T(1 - reaction.troe[0]) * covey::exp(temperature_ * T(-1 / reaction.troe[1])) +
                     T(reaction.troe[0]) * covey::exp(temperature_ * T(-1 / reaction.troe[2])) +
                     covey::exp(T(-reaction.troe[3]) * inverse_));
    // A trial stage may have negative concentrations, of which there is no logarithm.
    const T shifted = covey::log10(covey::max(reduced, T(1e-30))) - T(0.4) - T(0.67) * centre;
    const T ratio = shifted / (T(0.75) - T(1.27) * centre - T(0.14) * shifted);
    const T broadening = covey::exp(T(std::numbers::ln10) * centre / covey::fma(ratio, ratio, T(1)));
    return broadening * reduced / (T(1) + reduced);
  }

  T temperature_, inverse_, log_;
  T total_;          ///< the concentration of all species together
  T heat_capacity_;  ///< of a gram, over R
  Vec<T, species_count> concentration_, production_;
  Vec<T, species_count> enthalpy_;                    ///< over RT
  Vec<T, reacting_count> activity_, inverse_factor_;  ///< the concentration times exp(G), and exp(-G)
};

}  // namespace mechanism

/// The states are the temperature in K and the mass fractions. The pressure is in Pa. It needs float64.
struct Hydrogen {
  static constexpr auto states = names("T", "H2", "H", "O", "O2", "OH", "H2O", "HO2", "H2O2", "AR", "N2");
  static constexpr auto parameters = names("P");
  static constexpr int derivative_cost = 1500;

  template <class T>
  KOKKOS_FUNCTION static Vec<T, 11> derivative(const Vec<T, 11>& y, const Vec<T, 1>& p) {
    return mechanism::Gas<T>::rates(y, p[0], std::make_integer_sequence<int, mechanism::species_count>(),
                                    std::make_integer_sequence<int, mechanism::reaction_count>());
  }
};

}  // namespace covey::flame
