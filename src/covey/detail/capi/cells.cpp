// The calls for the cells of a simulation.

#include <fmt/format.h>

#include "covey/detail/base/modules.hpp"
#include "covey/detail/base/status.hpp"
#include "covey/detail/capi/plan.hpp"

namespace covey::capi {
namespace {

CallersArray array_from(const covey_array* given, const char* name, bool is_mask, int device) {
  if (given == nullptr) return {};
  if (given->type < COVEY_FLOAT64 || given->type > COVEY_UINT8 || (given->type > COVEY_FLOAT32) != is_mask)
    throw InputError(
        fmt::format("{} must be of {}", name, is_mask ? "bool, uint8 or int32" : "float64 or float32"));
  if (given->device != COVEY_HOST && given->device != device) {
    throw InputError(fmt::format("{} is on GPU {}, and covey runs on {}", name, given->device,
                                 device == COVEY_HOST ? "the CPU" : fmt::format("GPU {}", device)));
  }
  if (given->rank == 0) throw InputError(fmt::format("{} has no axes", name));
  return {{given->data, static_cast<int>(bytes_of(static_cast<ValueType>(given->type))), given->rank,
           std::to_array(given->extents), std::to_array(given->strides)},
          given->device == COVEY_HOST};
}

CallersArray constants_of(covey_plan& plan) {
  const Names& names = plan.lists().names[COVEY_PARAMETERS];
  for (const auto& input : plan.bindings.inputs) {
    const bool is_known = contains(names, input.first) ||
                          contains(plan.lists().names[COVEY_STATES], input.first) ||
                          contains(own_names(), input.first);
    if (!is_known) throw InputError(unknown_name("parameter", input.first, names));
  }
  plan.constants.clear();
  for (const std::string& name : names) {
    const auto input = plan.bindings.inputs.find(name);
    if (input == plan.bindings.inputs.end() || !std::holds_alternative<double>(input->second))
      throw InputError(in_quotes(name) + " has no value: give p, or set it as a constant");
    plan.constants.push_back(std::get<double>(input->second));
  }
  if (!plan.has_float32_cells) return {{plan.constants.data(), sizeof(double), 1, {std::ssize(names)}, {1}}};
  plan.float32_constants.assign(plan.constants.begin(), plan.constants.end());
  return {{plan.float32_constants.data(), sizeof(float), 1, {std::ssize(names)}, {1}}};
}

/// Another number of cells starts afresh. Among ranks that would be collective, so there the runner refuses
/// it. `count_cells` may throw.
template <class CountCells>
CellRunner& runner_for(covey_plan& plan, const CountCells& count_cells, const KokkosTurn& turn) {
  if (plan.cell_runner != nullptr && (plan.ranks.size() > 1 || plan.cell_runner->cells() == count_cells()))
    return *plan.cell_runner;
  std::int64_t cells = 0;
  RunSpec spec;
  plan.ranks.on_all([&] {
    cells = count_cells();
    spec = plan.deck.settings();
  });
  plan.drop_cell_runner();
  spec.ranks = plan.ranks;
  plan.has_float32_cells = spec.is_float32();
  plan.cell_runner = turn.keep(make_cell_runner(std::move(spec), cells, ask_the_process));
  return *plan.cell_runner;
}

AdvanceReport advance(covey_plan& plan, const covey_array* u, const covey_array* p, double t, double dt,
                      const covey_array* mask) {
  const KokkosTurn turn(ask_the_process, u != nullptr ? u->device : COVEY_HOST);
  const auto states = [&] { return array_from(required(u, "u"), "u", false, turn.device()); };
  const auto count_cells = [&] {
    const std::int64_t cells = cell_count(states().array);
    if (plan.has_new_step_sizes && plan.cell_runner != nullptr && plan.cell_runner->cells() != cells) {
      throw InputError(
          fmt::format("u has {} cells, and step sizes were set for {}", cells, plan.cell_runner->cells()));
    }
    return cells;
  };
  CellRunner& runner = runner_for(plan, count_cells, turn);
  std::array<CallersArray, 3> arrays;
  try {
    arrays = {states(), p != nullptr ? array_from(p, "p", false, turn.device()) : constants_of(plan),
              array_from(mask, "the mask", true, turn.device())};
  } catch (const InputError&) {
    runner.withdraw();
    throw;
  }
  const AdvanceReport report = runner.advance(arrays[0], arrays[1], t, dt, arrays[2]);
  plan.has_new_step_sizes = false;
  return report;
}

void check_count(const CellRunner& runner, const void* values, std::int64_t cells) {
  if (runner.cells() != cells)
    throw InputError(fmt::format("the array has {} entries, for {} cells", cells, runner.cells()));
  if (cells > 0) required(values, "the array");
}

template <class T>
int get_values(covey_plan* plan, void (CellRunner::*get)(T*), T* values, std::int64_t cells) {
  return while_running(plan, [&] {
    if (plan->cell_runner == nullptr) throw InputError("no cells have been advanced since the last setting");
    check_count(*plan->cell_runner, values, cells);
    const KokkosTurn turn(ask_the_process);
    (plan->cell_runner->*get)(values);
  });
}

std::string failures_of(CellRunner& runner, const AdvanceReport& report) {
  std::vector<std::uint8_t> statuses(runner.cells());
  runner.get_statuses(statuses.data());
  const auto first =
      std::ranges::find_if(statuses, [](std::uint8_t status) { return status > COVEY_STOPPED; });
  return fmt::format(
      "{} of {} cells failed, and keep their starting states; the first is cell {} from 0, with {}",
      count_text(report.failed), count_text(report.cells), first - statuses.begin(),
      name_of(static_cast<Status>(*first)));
}

}  // namespace
}  // namespace covey::capi

int covey_advance(covey_plan* plan, const covey_array* u, const covey_array* p, double t, double dt,
                  const covey_array* mask, covey_advance_report* report) {
  using namespace covey::capi;
  std::string failures;
  const int code = while_running(plan, [&] {
    const covey::AdvanceReport done = advance(*plan, u, p, t, dt, mask);
    plan->last_run = done.run;
    if (report != nullptr) {
      *report = {done.cells,    done.steps, done.rejected, done.retried, done.failed,
                 done.doubtful, done.sent,  done.received, done.seconds};
    }
    if (done.failed == 0) return;
    const KokkosTurn turn(ask_the_process);
    failures = failures_of(*plan->cell_runner, done);
  });
  return failures.empty() ? code : fail_with(COVEY_CELLS_FAILED, failures.c_str());
}

int covey_set_communicator(covey_plan* plan, [[maybe_unused]] int fortran_handle) {
  return covey::capi::guarded([&] {
    covey::capi::idle(plan).drop_cell_runner();
#ifdef COVEY_HAS_MPI
    void* const make = covey::function_of_module("mpi", "covey_ranks_of_fortran_handle");
    reinterpret_cast<void (*)(int, covey::Ranks*)>(make)(fortran_handle, &plan->ranks);
#else
    throw covey::InputError("this covey was built without MPI");
#endif
  });
}

int covey_cell_count(const covey_plan* plan, int64_t* cells) {
  using namespace covey::capi;
  return guarded([&] {
    const covey::CellRunner* runner = required(plan, "the plan")->cell_runner;
    *required(cells, "the place for the answer") = runner != nullptr ? runner->cells() : 0;
  });
}

int covey_get_statuses(covey_plan* plan, uint8_t* statuses, int64_t cells) {
  return covey::capi::get_values(plan, &covey::CellRunner::get_statuses, statuses, cells);
}

int covey_get_global_errors(covey_plan* plan, double* errors, int64_t cells) {
  return covey::capi::get_values(plan, &covey::CellRunner::get_global_errors, errors, cells);
}

int covey_get_step_sizes(covey_plan* plan, double* sizes, int64_t cells) {
  return covey::capi::get_values(plan, &covey::CellRunner::get_step_sizes, sizes, cells);
}

int covey_set_step_sizes(covey_plan* plan, const double* sizes, int64_t cells) {
  using namespace covey::capi;
  return while_running(plan, [&] {
    const KokkosTurn turn(ask_the_process);
    covey::CellRunner& runner = runner_for(*plan, [&] { return cells; }, turn);
    check_count(runner, sizes, cells);
    runner.set_step_sizes(sizes);
    plan->has_new_step_sizes = true;
  });
}
