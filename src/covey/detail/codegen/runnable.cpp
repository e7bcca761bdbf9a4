#include "covey/detail/codegen/runnable.hpp"

#include <utility>

#include "covey/detail/codegen/background.hpp"
#include "covey/detail/codegen/c_compiler.hpp"
#include "covey/detail/codegen/trial.hpp"

namespace covey::codegen {

CachedModel Runnable::cached() const { return cached_in_c(*programs_, type_); }

void Runnable::load(const Waiting& waiting) {
  if (!wants_compiler_) return;
  const bool must_compile = mode_ == CompileMode::always;
  try {
    const CachedModel model = cached();
    if (must_compile || model.is_ready()) take_over(model, waiting);
  } catch (const CacheIsUnavailable& cause) {
    if (must_compile) give_up(cause);
  } catch (const CompilerError& cause) {
    if (must_compile) give_up(cause);
  } catch (const std::system_error& cause) {
    give_up(cause);
  }
}

bool Runnable::take_over(const CompiledFunction* functions) {
  for (std::size_t number = 0; number < programs_->size(); ++number) {
    if (!agrees_with_interpreter(functions[number], (*programs_)[number], rows_of(number, type_)))
      return false;
  }
  wants_compiler_ = false;
  compiled_.store(functions, std::memory_order_release);
  return true;
}

void Runnable::take_over(const CachedModel& cached, const Waiting& waiting) {
  if (take_over(static_cast<const CompiledFunction*>(cached.load(waiting)))) return;
  throw CompilerError("the compiler changed their arithmetic; remove " + printable(cached.path().string()) +
                      ", and name another in COVEY_CC");
}

void Runnable::use_emitted(const CompiledFunction* functions) {
  if (!take_over(functions))
    give_up(CompilerError("the compiler changed the arithmetic of the emitted header, as -ffast-math does"));
}

void Runnable::give_up(const std::exception& cause) {
  const std::scoped_lock lock(mutex_);
  wants_compiler_ = false;
  warning_ = std::string("the equations are interpreted, which is slower: ") + cause.what();
}

std::string Runnable::take_warning() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(warning_, "");
}

void Runnable::interpret(const Program& program, const RowType& type, const Arguments& arguments,
                         const Turns& turns) {
  // In instructions. Less than some 20 ms of them is not worth a compiler's process.
  constexpr std::int64_t worth_compiling = 4'000'000;
  constexpr std::int64_t between_looks = 1 << 17;
  constexpr std::int64_t of_a_call = 20;
  thread_local std::int64_t uncounted = 0;
  uncounted += std::ssize(program.instructions) * (turns.to - turns.from) + of_a_call;
  if (uncounted >= between_looks) {
    interpreted_work_ += std::exchange(uncounted, 0);
    if (interpreted_work_ >= worth_compiling && wants_compiler_) compile_in_background();
  }
  type.interpret(program, arguments, turns);
}

void Runnable::compile_in_background() {
  try_in_background([self = shared_from_this()](const Waiting& waiting) {
    try {
      if (self->wants_compiler_) self->take_over(self->cached(), waiting);
    } catch (const std::exception& cause) {
      self->give_up(cause);
    }
  });
}

}  // namespace covey::codegen
