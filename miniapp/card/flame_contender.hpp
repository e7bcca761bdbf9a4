#pragma once

#include "card/contenders.hpp"
#include "flame/benchmark.hpp"

namespace covey::app {

/// The flame under one loop. The first contender's run becomes `verified`. Throws std::runtime_error unless
/// the contender passes verification and gives that run's bits.
std::unique_ptr<CardContender> make_flame_contender(const Case& bench_case, const ContenderSpec& spec,
                                                    std::optional<flame::Benchmark>& verified);

}  // namespace covey::app
