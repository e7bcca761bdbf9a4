// Prints the C++ that a GPU build would compile for a deck, so that a CPU build can give it to a GPU's
// compiler. Usage: covey_print_gpu_source DECK [KEY VALUE]...

#include <exception>
#include <iostream>

#include "covey/detail/deck/deck.hpp"
#include "covey/detail/run/compile.hpp"

int main(int count, char** arguments) try {
  if (count % 2 != 0) throw std::invalid_argument("usage: covey_print_gpu_source DECK [KEY VALUE]...");
  covey::Deck deck = covey::Deck::from_file(arguments[1]);
  for (int k = 2; k < count; k += 2) deck.set_checked(arguments[k], arguments[k + 1]);
  std::cout << covey::source_of(deck.resolve());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
