#pragma once

#include <string>

#include "covey/detail/ensemble/host_samples.hpp"

namespace covey {

/// A name as a cell that stays text: quoted if need be, and never a spreadsheet's formula.
std::string csv_text_cell(const std::string& name);

/// The names of the schema's results.
std::string results_csv_header(const Layout& layout);

/// The rows of positions `begin..end`. Numbers are the shortest that read back to the same bits.
template <class Real>
std::string results_csv_rows(const Layout& layout, const HostSamples<Real>& samples, std::size_t begin,
                             std::size_t end);

}  // namespace covey
