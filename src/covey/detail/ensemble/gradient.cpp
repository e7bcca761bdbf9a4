#include "covey/detail/ensemble/gradient.hpp"

#include <algorithm>

#include "covey/detail/base/error.hpp"

namespace covey {

template <class Real>
Gradient<Real> Gradient<Real>::allocate(const Space& space, const Ensemble<Real>& ensemble) {
  const auto planes = [&](const std::string& kind, const Names& names) {
    std::vector<Plane<Real>> each;
    for (const std::string& name : names)
      each.emplace_back(Kokkos::view_alloc(space, kind + name), ensemble.batch.size);
    return each;
  };
  const Layout& layout = ensemble.layout;
  return {planes("covey::gradient::weight::", layout.states), planes("covey::gradient::by::", layout.states),
          planes("covey::gradient::by::", layout.parameters)};
}

template <class Real>
void Gradient<Real>::validate(const Ensemble<Real>& ensemble) const {
  const auto fits = [&](const std::vector<Plane<Real>>& planes, const Names& names) {
    return planes.size() == names.size() && std::ranges::all_of(planes, [&](const Plane<Real>& plane) {
             return std::ssize(plane) == ensemble.batch.size;
           });
  };
  const Layout& layout = ensemble.layout;
  if (!fits(weights, layout.states) || !fits(by_states, layout.states) ||
      !fits(by_parameters, layout.parameters)) {
    throw InputError(
        "a gradient needs a weight for each state, and a plane for each state and parameter, of " +
        std::to_string(ensemble.batch.size) + " entries each");
  }
}

template struct Gradient<double>;
template struct Gradient<float>;

}  // namespace covey
