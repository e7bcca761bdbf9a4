#include "covey/detail/codegen/model_as_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>

#include "covey/detail/codegen/runnable.hpp"
#include "covey/detail/methods/tableaux.hpp"
#include "covey/detail/passes/adjoint.hpp"

namespace covey::codegen {
namespace {

struct SharedCode {
  std::string key;
  table::Shape shape;
  std::shared_ptr<Runnable> bank, lone;
};

std::string key_of(const Request& request, CompileMode mode) {
  const auto& [scheme, saves_times, float32, directions, linear, reverse] = request.choice;
  std::string key = fmt::format("{} {} {} {} {} {} {}", request.builtin, name_of(scheme), saves_times,
                                float32, linear, reverse, static_cast<int>(mode));
  for (const int input : request.sensitivity_inputs) key += fmt::format(" {}", input);
  if (request.adjoint_parameters) key += fmt::format(" adjoint {}", *request.adjoint_parameters);
  return request.equations == nullptr ? key : fmt::format("{}:{}", key, request.equations->fingerprint());
}

SharedCode make_code(const Request& request, CompileMode mode, std::string key) {
  passes::ModelGraph model =
      request.equations != nullptr
          ? passes::graph_of(*request.equations, request.choice.scheme, request.choice.float32)
          : passes::graph_of_builtin(request.builtin, request.choice.scheme);
  passes::add_tangents(model, request.sensitivity_inputs);
  const KernelChoice& choice = request.choice;
  if (request.adjoint_parameters)
    model = passes::adjoint_of(std::move(model), dense_rows_of(choice.scheme), *request.adjoint_parameters);
  passes::FunctionGraphs graphs = passes::functions_of(
      std::move(model), {choice.scheme, choice.saves_times, choice.linear, choice.reverse});
  const auto programs = std::make_shared<Programs>(graphs.functions.size());
  const auto numbers = std::make_shared<const std::vector<double>>(graphs.graph.numbers());
  std::ranges::transform(graphs.functions, programs->begin(), [&](const passes::FunctionGraph& function) {
    Program program = program_of(graphs.graph, function);
    program.numbers = numbers;
    return program;
  });
  const RowKind bank = table::has_unwatched_steps(choice.scheme, choice.saves_times, graphs.shape.features)
                           ? RowKind::fixed_steps
                           : RowKind::stepwise;
  return {std::move(key), std::move(graphs.shape),
          std::make_shared<Runnable>(programs, row_type(choice.float32, bank), mode),
          std::make_shared<Runnable>(programs, row_type(choice.float32, RowKind::lone), mode)};
}

/// A program that solves one model again and again so pays once for the passes, and earns a compilation.
std::shared_ptr<const SharedCode> code_for(const Request& request) {
  constexpr std::size_t most_kept = 32;
  static std::mutex mutex;
  static std::deque<std::shared_ptr<const SharedCode>> recent;
  const CompileMode mode = compile_mode();
  std::string key = key_of(request, mode);
  const std::scoped_lock lock(mutex);
  const auto known = std::ranges::find(recent, key, &SharedCode::key);
  if (known != recent.end()) {
    std::rotate(recent.begin(), known, known + 1);
  } else {
    recent.push_front(std::make_shared<SharedCode>(make_code(request, mode, std::move(key))));
    if (recent.size() > most_kept) recent.pop_back();
  }
  return recent.front();
}

/// Notes which code one plan has used.
class WatchedTable final : public table::FunctionTable {
 public:
  explicit WatchedTable(std::shared_ptr<Runnable> functions) : runnable(std::move(functions)) {}

  void call(table::Function function, const table::Arguments& arguments,
            const table::Turns& turns) const override {
    const auto code = static_cast<unsigned>(runnable->call(function, arguments, turns));
    // A write in every call would make the threads fight over its cache line.
    if ((used_.load(std::memory_order_relaxed) & code) == 0) used_ |= code;
  }

  ModelCode take_code_used() { return static_cast<ModelCode>(used_.exchange(0)); }

  const std::shared_ptr<Runnable> runnable;

 private:
  mutable std::atomic<unsigned> used_ = 0;
};

class TableLoader final : public ModelLoader {
 public:
  TableLoader(std::shared_ptr<WatchedTable> bank, std::shared_ptr<WatchedTable> lone, Waiting waiting)
      : bank_(std::move(bank)), lone_(std::move(lone)), waiting_(std::move(waiting)) {}

  void load(bool for_plain_loop) override {
    table_ = for_plain_loop ? lone_.get() : bank_.get();
    table_->runnable->load(std::exchange(waiting_, {}));
  }

  ModelCode take_code_used() override {
    const ModelCode used = table_->take_code_used();
    return used != ModelCode::built_in ? used : table_->runnable->present_code();
  }

  std::string take_warning() override { return table_->runnable->take_warning(); }

 private:
  std::shared_ptr<WatchedTable> bank_, lone_;
  WatchedTable* table_ = bank_.get();
  Waiting waiting_;
};

}  // namespace

ModelAsData model_as_data(const Request& request, const Waiting& waiting) {
  const auto code = code_for(request);
  const auto bank = std::make_shared<WatchedTable>(code->bank);
  const auto lone = std::make_shared<WatchedTable>(code->lone);
  return {std::make_shared<table::Model>(table::Model{code->shape, bank, lone}),
          std::make_shared<TableLoader>(bank, lone, waiting)};
}

CachedModel cached_model(const Request& request, bool for_plain_loop) {
  const auto code = code_for(request);
  return (for_plain_loop ? code->lone : code->bank)->cached();
}

}  // namespace covey::codegen
