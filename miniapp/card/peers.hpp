#pragma once

#include <map>

#include "card/contenders.hpp"

namespace covey::app {

/// The other solvers that a program serves (bench/peers). Their files live in a temporary folder.
class Peers {
 public:
  /// None, if the options name no program. Throws InputError on a program or peer that does not exist.
  Peers(const CardOptions& options, const Machine& machine);
  ~Peers();
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;

  /// Has each of the oscillator's peers run the cap fixture with an empty compile cache and then with a
  /// filled one, and drops those that fail. Returns an entry for each: its version and compile times, or why
  /// it cannot run.
  Json audition(const VerifiedCase& cap);

  /// The peers of the case's model whose results match its own. The others are added to `absent`.
  std::vector<std::unique_ptr<CardContender>> contenders_for(const VerifiedCase& verified,
                                                             Json& absent) const;

 private:
  void write_inputs(const VerifiedCase& verified) const;
  std::unique_ptr<CardContender> start(const std::string& name, const VerifiedCase& verified) const;

  std::string program_;
  std::map<std::string, Names> names_;  ///< by model
  int threads_;
  std::filesystem::path folder_;
};

}  // namespace covey::app
