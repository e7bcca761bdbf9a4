#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "covey/detail/codegen/c_source.hpp"
#include "covey/detail/codegen/compile_mode.hpp"
#include "covey/detail/codegen/model_cache.hpp"

namespace covey::codegen {

/// A model's programs on one type of row. They are interpreted until their compiled code is there. Any number
/// of plans and threads may share it.
class Runnable : public std::enable_shared_from_this<Runnable> {
 public:
  Runnable(std::shared_ptr<const Programs> programs, const RowType& type, CompileMode mode)
      : programs_(std::move(programs)),
        type_(type),
        wants_compiler_(mode != CompileMode::never),
        mode_(mode) {}

  /// Takes the compiled code from the cache, and under `always` compiles it first. It throws only what
  /// `waiting` throws, and InputError if the cache is not safe.
  void load(const Waiting& waiting);

  /// Takes code that was compiled with the program, unless the compiler has changed its arithmetic.
  void use_emitted(const CompiledFunction* functions);

  /// Returns which code it was.
  ModelCode call(Function function, const Arguments& arguments, const Turns& turns) {
    const auto number = static_cast<std::size_t>(function);
    const Program& program = (*programs_)[number];
    const RowType& type = rows_of(number, type_);
    const CompiledFunction* compiled = compiled_.load(std::memory_order_acquire);
    if (compiled == nullptr) {
      interpret(program, type, arguments, turns);
      return ModelCode::interpreted;
    }
    void* scratch =
        needs_scratch(program) ? scratch_memory(program.rows[scratch_group] * type.bytes()) : nullptr;
    compiled[number](arguments.data(), scratch, type_.library, turns.from, turns.to, turns.packs);
    return ModelCode::compiled;
  }

  ModelCode present_code() const {
    return compiled_ != nullptr ? ModelCode::compiled : ModelCode::interpreted;
  }
  CachedModel cached() const;
  /// Why it stays interpreted, for the first who asks.
  std::string take_warning();

 private:
  void interpret(const Program& program, const RowType& type, const Arguments& arguments, const Turns& turns);
  void compile_in_background();
  void take_over(const CachedModel& cached, const Waiting& waiting);
  bool take_over(const CompiledFunction* functions);
  void give_up(const std::exception& cause);

  std::shared_ptr<const Programs> programs_;
  const RowType& type_;
  std::atomic<const CompiledFunction*> compiled_ = nullptr;
  std::atomic<bool> wants_compiler_;
  CompileMode mode_;
  std::atomic<std::int64_t> interpreted_work_ = 0;
  std::mutex mutex_;
  std::string warning_;
};

}  // namespace covey::codegen
