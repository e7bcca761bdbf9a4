#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

namespace covey {

/// A model's arithmetic in the order in which it was done. A value is known by its position among the
/// entries.
struct Recording {
  /// `name` is that of an operation of equations, or else "constant", "time", "state", "parameter" or
  /// "firings". The `number` is a constant's value, or says which state, parameter or event.
  struct Entry {
    const char* name;
    std::array<int, 3> operands{};
    double number = 0;
  };

  std::vector<Entry> entries{{"constant"}};
  std::vector<double> table_numbers;

  // The results. Those that the model lacks are empty.
  std::vector<int> derivative, initial_state, conditions, helpers, reductions_from, diffusion;
  struct Event {
    int firings, time;
    std::vector<int> after;
  };
  std::vector<Event> events;

  /// The one that this thread is writing.
  static Recording*& active() {
    thread_local Recording* recording = nullptr;
    return recording;
  }

  static int add(const Entry& entry) {
    active()->entries.push_back(entry);
    return static_cast<int>(active()->entries.size()) - 1;
  }

  /// Returns where a table's numbers start among all.
  static int add_table(std::span<const double> table) {
    std::vector<double>& all = active()->table_numbers;
    const auto known = std::search(all.begin(), all.end(), table.begin(), table.end()) - all.begin();
    if (known == std::ssize(all)) all.insert(all.end(), table.begin(), table.end());
    return static_cast<int>(known);
  }
};

}  // namespace covey
