#include "covey/detail/codegen/model_as_data.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "covey/detail/base/hash.hpp"
#include "covey/detail/base/table_numbers.hpp"
#include "covey/detail/codegen/emitted_header.hpp"
#include "covey/detail/codegen/host_tables.hpp"
#include "covey/detail/codegen/runnable.hpp"

namespace covey::codegen {
namespace {

struct SharedCode {
  std::string key;
  Outline shape;
  std::shared_ptr<Runnable> bank, lone;
};

std::string key_of(const Request& request, CompileMode mode) {
  const auto& [scheme, taylor_order, saves_times, linear, reverse, float32, is_for_gpu, has_every_loop] =
      request.purpose;
  std::string key = fmt::format("{} {} {} {} {} {} {} {}", request.equations->fingerprint(), name_of(scheme),
                                taylor_order, saves_times, float32, linear, reverse, static_cast<int>(mode));
  key += fmt::format(" {}", request.equations->emitted().entry);
  for (const int input : request.sensitivity_inputs) key += fmt::format(" {}", input);
  if (request.adjoint_parameters) key += fmt::format(" adjoint {}", *request.adjoint_parameters);
  return key;
}

SharedCode make_code(const Request& request, CompileMode mode, std::string key) {
  const passes::Purpose& purpose = request.purpose;
  ModelPrograms model = programs_for(request);
  const EmittedCode& emitted = request.equations->emitted();
  const bool is_emitted = emitted.entry != nullptr && emitted.hash == content_hash(cpu_class(model, purpose));
  const auto programs = std::make_shared<const Programs>(std::move(model.programs));
  const RowKind bank = has_unwatched_steps(purpose.scheme, purpose.saves_times, model.outline.features)
                           ? RowKind::fixed_steps
                           : RowKind::stepwise;
  SharedCode code{std::move(key), std::move(model.outline),
                  std::make_shared<Runnable>(programs, row_type(purpose.float32, bank), mode),
                  std::make_shared<Runnable>(programs, row_type(purpose.float32, RowKind::lone), mode)};
  if (is_emitted) code.bank->use_emitted(static_cast<const CompiledFunction*>(emitted.entry));
  return code;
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

/// A model's TableNumbers, with what keeps them alive. Null if it has none.
template <class Real>
std::shared_ptr<const void> tables_of(const Equations& model) {
  using Owner = std::pair<TableNumbers<Real>, std::shared_ptr<const std::vector<Real>>>;
  const auto numbers = table_numbers_of<Real>(model);
  if (numbers->empty()) return nullptr;
  const auto owner = std::make_shared<Owner>(
      TableNumbers<Real>{numbers->data(), static_cast<int>(numbers->size())}, numbers);
  return {owner, &owner->first};
}

/// Shared code on the tables of one plan. It notes which code that plan has used.
class CountingTable final : public FunctionTable {
 public:
  CountingTable(std::shared_ptr<Runnable> functions, std::shared_ptr<const void> tables)
      : runnable(std::move(functions)), tables_(std::move(tables)) {}

  void call(Function function, const Arguments& arguments, const Turns& turns) const override {
    const auto code = static_cast<unsigned>(tables_ ? call_with_tables(function, arguments, turns)
                                                    : runnable->call(function, arguments, turns));
    // A write in every call would make the threads fight over its cache line.
    if ((used_.load(std::memory_order_relaxed) & code) == 0) used_ |= code;
  }

  ModelCode take_code_used() { return static_cast<ModelCode>(used_.exchange(0)); }

  const std::shared_ptr<Runnable> runnable;

 private:
  ModelCode call_with_tables(Function function, Arguments arguments, const Turns& turns) const {
    arguments[tables_argument] = tables_.get();
    return runnable->call(function, arguments, turns);
  }

  std::shared_ptr<const void> tables_;
  mutable std::atomic<unsigned> used_ = 0;
};

class TableLoader final : public ModelLoader {
 public:
  TableLoader(std::shared_ptr<CountingTable> bank, std::shared_ptr<CountingTable> lone, Waiting waiting)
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
  std::shared_ptr<CountingTable> bank_, lone_;
  CountingTable* table_ = bank_.get();
  Waiting waiting_;
};

}  // namespace

ModelAsData model_as_data(const Request& request, const Waiting& waiting) {
  const auto code = code_for(request);
  const auto tables =
      request.purpose.float32 ? tables_of<float>(*request.equations) : tables_of<double>(*request.equations);
  const auto bank = std::make_shared<CountingTable>(code->bank, tables);
  const auto lone = std::make_shared<CountingTable>(code->lone, tables);
  return {std::make_shared<ModelTable>(ModelTable{code->shape, bank, lone}),
          std::make_shared<TableLoader>(bank, lone, waiting)};
}

CachedModel cached_model(const Request& request, bool for_plain_loop) {
  const auto code = code_for(request);
  return (for_plain_loop ? code->lone : code->bank)->cached();
}

}  // namespace covey::codegen
