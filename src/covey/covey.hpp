#pragma once

// All that a program needs to integrate its own model. docs/library.md has an example.

#include "covey/base/error.hpp"
#include "covey/cluster/sharded.hpp"
#include "covey/loops/gradient_plan.hpp"
#include "covey/loops/plan.hpp"
#include "covey/models/table.hpp"
#include "covey/run/session.hpp"
#include "covey/sampling/sampling.hpp"
#include "covey/statistics/summarize.hpp"
#include "covey/typed/typed_kernels.hpp"
