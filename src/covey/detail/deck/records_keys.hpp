#pragma once

#include "covey/detail/deck/extras.hpp"
#include "covey/detail/equations/records.hpp"
#include "covey/detail/io/json.hpp"

namespace covey {

/// Reads [records]. A table that is `given` takes the place of its file. The specification gets the warnings
/// and the file. Collective.
std::shared_ptr<const RecordsText> read_records(const Section& root, const DeckText& deck,
                                                const DeckFolder& folder,
                                                std::shared_ptr<const Records> given, RunSpec& spec);

/// Refuses, or warns of, a bolus that may have been meant as an infusion.
void doubt_records(RunSpec& spec);

/// That section of the resolved deck.
Json records_json(const RecordsText& text);

}  // namespace covey
