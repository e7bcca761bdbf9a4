#pragma once

#include "output/json_report.hpp"

namespace covey::app {

/// What a reader needs, beside the build, to check a figure or to repeat it. It describes the root's node,
/// and where every rank ran. Null on the other ranks.
Json audit_json(const Machine& machine);

}  // namespace covey::app
