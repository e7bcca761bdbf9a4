#pragma once

// The long table of pharmacometrics. docs/guide/records.md has the meaning of its columns.

#include "covey/detail/equations/texts.hpp"
#include "covey/detail/io/data_table.hpp"

namespace covey {

/// What a row does beside being saved.
struct RecordRow {
  /// How a dose enters. Under the last two the model gives its rate or its duration.
  enum class Route : std::uint8_t { bolus, infusion, modelled_rate, modelled_duration };

  double time = 0;  ///< as the table has it
  double amount = 0, rate = 0, interval = 0;
  std::int32_t repeats = 0;
  std::int32_t compartment = 0;  ///< among Records::compartments
  Route route = Route::bolus;
  std::uint8_t steady = 0;  ///< the code in SS
  bool is_dose = false;
  bool resets = false;

  bool is_steady_infusion() const { return steady > 0 && interval == 0; }
};

/// All that happens to one subject, by its sample's clock. That runs on where a reset puts the table's time
/// back, and it has things of one time a rounding error apart, in their order.
struct Course {
  struct Dose {
    std::size_t row;
    double time;
    double until;  ///< the next reset, which cancels what is left of it
  };
  /// A reset, or the steady state before a dose.
  struct Pause {
    std::size_t row;
    double time;
  };

  double key = 0;  ///< the value of its parameter
  std::size_t first_row = 0, end_row = 0;
  double start = 0;
  double gap = 0;  ///< the least between two things
  std::vector<Dose> doses = {};
  std::vector<Pause> pauses = {};
};

/// A table that has been checked. It knows no model.
struct Records {
  /// `id_title` may be empty, and then stands for the column ID if there is one. Throws InputError.
  Records(DataTable given, const std::string& id_title, const std::string& time_title);

  /// Whether the column has a meaning of its own, and so is no subject's value.
  bool is_standard(const DataTable::Column& column) const;

  DataTable table;
  std::string id, time;  ///< the titles; the first is empty if all rows are of one subject
  std::uint64_t digest;
  std::vector<RecordRow> rows;
  Names compartments;           ///< the entries of CMT in doses, in rising order
  std::vector<Course> courses;  ///< in the table's order
  std::vector<double> clock;    ///< at each row
  /// How far the clock is ahead of the table's time at each row. It is empty if it never is.
  std::vector<double> lead;
};

/// Where the doses of one entry of CMT go.
struct DoseText {
  std::string state;
  std::optional<Amount> lag = std::nullopt, fraction = std::nullopt, duration = std::nullopt,
                        rate = std::nullopt;
};

/// Which row's value a covariate has between two rows.
enum class Carry : std::uint8_t { previous, next, linear };
inline constexpr std::array<std::string_view, 3> carry_names{"previous", "next", "linear"};

struct RecordsText {
  std::shared_ptr<const Records> records;
  std::map<std::string, DoseText> doses = {};
  std::map<std::string, Carry> covariates = {};
  std::filesystem::path file = {};  ///< empty for a table that a caller gives
};

}  // namespace covey
