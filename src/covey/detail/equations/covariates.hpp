#pragma once

#include "covey/detail/equations/records.hpp"
#include "covey/detail/equations/steady.hpp"

namespace covey::equations {

/// By a value's name, its number for each subject.
using SubjectValues = std::map<std::string, std::vector<double>, std::less<>>;

/// The parameters that columns of the records give, by their nodes. `key` is that of the subject.
std::map<NodeId, const DataTable::Column*> columns_of_parameters(const Records& records, const Draft& draft,
                                                                 NodeId key);

/// A cell that the model reads. Throws InputError unless it has a finite number.
double needed_cell(const Records& records, const DataTable::Column& column, std::size_t row);

/// Gives each of those parameters its subject's first value, and has a run read the ones that change from a
/// table. `clock` is the time at which it reads them. The model's own time becomes that of the records.
SubjectValues add_covariates(const RecordsText& text, const Draft& draft, NodeId key, NodeId clock,
                             const std::map<NodeId, const DataTable::Column*>& columns);

}  // namespace covey::equations
