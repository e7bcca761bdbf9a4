#pragma once

// All that a program needs to integrate its own model. docs/guide/library.md has an example.

#include "covey/detail/base/error.hpp"
#include "covey/detail/cells/cell_solver.hpp"
#include "covey/detail/cells/integrator.hpp"
#include "covey/detail/cluster/sharded.hpp"
#include "covey/detail/deck/compiled_code.hpp"
#include "covey/detail/direct/gradient_plan.hpp"
#include "covey/detail/loops/plan.hpp"
#include "covey/detail/models/table.hpp"
#include "covey/detail/sampling/sampling.hpp"
#include "covey/detail/session/session.hpp"
#include "covey/detail/statistics/summarize.hpp"
