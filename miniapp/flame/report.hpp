#pragma once

// A flame's results as JSON, on the console and as a page.

#include "covey/detail/io/json.hpp"
#include "flame/benchmark.hpp"
#include "machine/runtime.hpp"
#include "pages/page.hpp"

namespace covey::flame {

/// The fields that follow a report's heading. Those that a run has too mean the same, with a cell as a
/// sample.
Json benchmark_json(const Benchmark& benchmark, const app::Machine& machine);

void print_problem(const Problem& problem);
void print_benchmark(const Benchmark& benchmark);
/// The one line that begins with FOM, if the run has that figure.
void print_figure_of_merit(const Benchmark& benchmark);

/// The page of `--plot`.
app::Page flame_page(const Benchmark& benchmark, const Picture& picture);

}  // namespace covey::flame
