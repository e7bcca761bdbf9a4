// Reads lines of a pressure and the flame's states, and prints the states' derivatives.

#include <iostream>

#include "flame/hydrogen.hpp"

int main() {
  std::cout.precision(17);
  for (covey::Vec<double, 1> pressure{}; std::cin >> pressure[0];) {
    covey::Vec<double, 11> state{};
    for (double& value : state.values) std::cin >> value;
    for (const double rate : covey::flame::Hydrogen::derivative(state, pressure).values)
      std::cout << rate << ' ';
    std::cout << '\n';
  }
}
