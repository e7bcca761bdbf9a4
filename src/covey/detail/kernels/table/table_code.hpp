#pragma once

#include "covey/detail/kernels/stepwise/cpu_kernels.hpp"
#include "covey/detail/kernels/table/function_table.hpp"
#include "covey/detail/methods/steps_on_rows.hpp"

namespace covey::table {

/// A table as the general steppers take a model.
template <class Real, class T>
class TableCode final : public BankCode<Real, T> {
 public:
  explicit TableCode(std::shared_ptr<const Model> model)
      : model_(std::move(model)), functions_(std::is_same_v<T, Real> ? *model_->lone : *model_->bank) {}

  BankSystem<Real, T> system() const {
    const Shape& shape = model_->shape;
    return {this,
            shape.states,
            shape.parameters,
            shape.constants,
            shape.derivative_cost,
            shape.features,
            shape.uses_time,
            shape.has_quiet_steps,
            shape.own_states,
            shape.directions,
            shape.pattern ? &*shape.pattern : nullptr,
            has_blocks()};
  }

  void prepare(const T* parameters, T* out) const override {
    functions_.call(Function::prepare, {parameters, out});
  }
  void derivative(const T& t, const T* y, const T* c, T* out) const override {
    functions_.call(Function::derivative, {&t, y, c, out});
  }
  void combine(const Combination<Real>& row, const T* stages, const T& h, T* out) const override {
    on_rows::combine(model_->shape.states, row, stages, h, out);
  }
  void explicit_step(const ExplicitTableau<Real>& tableau, const StepStart<T>& from, T* stages,
                     T* out) const override {
    if (model_->shape.has_steps)
      return functions_.call(Function::explicit_step,
                             {&from.t, &from.h, from.y, from.constants, stages, out});
    const auto at = [&](const T& t, const T* y, T* stage) { derivative(t, y, from.constants, stage); };
    on_rows::explicit_step(model_->shape.states, at, tableau, from.t, from.h, from.y, stages, out);
  }
  void jacobian_column(int /*column*/, const T& /*t*/, const T* /*y*/, const T* /*c*/,
                       T* /*out*/) const override {
    throw std::logic_error("covey: a table gives its Jacobian whole");
  }
  bool jacobian(const T& t, const T* y, const T* c, T* out) const override {
    functions_.call(Function::jacobian, {&t, y, c, out});
    return true;
  }
  void conditions(const T& t, const T* y, const T* c, T* out) const override {
    functions_.call(Function::conditions, {&t, y, c, out});
  }
  void quiet_steps(int from, int to, T* clock, const T* c, T* ahead, T* y, const T* normals) const override {
    functions_.call(Function::quiet_step, {clock, c, ahead, y, normals}, {from, to});
  }
  void loadings(const T& t, const T* y, const T* c, T* out) const override {
    functions_.call(Function::loadings, {&t, y, c, out});
  }
  void pace(const T& t, const T* y, const T* c, T* out) const override {
    functions_.call(Function::pace, {&t, y, c, out});
  }
  void safe_share(const StepStart<T>& from, const T* times, const ProbedStates<T>& states,
                  T* out) const override {
    const auto& [middle, end, nudged] = states.at;
    functions_.call(Function::safe_share, {&from.t, from.y, from.constants, times, middle, end, nudged, out});
  }
  void modes(const T& t, const T* y, const T* c, T* out) const override {
    functions_.call(Function::modes, {&t, y, c, out});
  }
  void helpers(const T& t, const T* y, const T* c, T* out) const override {
    functions_.call(Function::helpers, {&t, y, c, out});
  }
  void schedule(const T* positions, const T* y, const T* c, T* out) const override {
    functions_.call(Function::schedule, {positions, y, c, out});
  }
  void schedule_block(int block, const T* positions, const T* y, const T* c, T* out) const override {
    functions_.call(for_block(Function::schedule, block), {positions, y, c, out});
  }
  void after_event(int event, const T* when, const T* positions, const T* y, const T* c,
                   T* out) const override {
    const T number(event);
    const Function function =
        has_blocks() ? for_block(Function::after_event, event / events_in_block) : Function::after_event;
    functions_.call(function, {&number, when, positions, y, c, out});
  }
  void time_shifts(int cause, const T& t, const T* positions, const T* y, const T* c, T* out) const override {
    const T number(cause);
    const Features& features = model_->shape.features;
    const int event = cause - features.conditions;
    const bool is_in_block = has_blocks() && event >= 0 && event < features.events;
    const Function function =
        is_in_block ? for_block(Function::time_shifts, event / events_in_block) : Function::time_shifts;
    functions_.call(function, {&number, &t, positions, y, c, out});
  }

 private:
  bool has_blocks() const { return model_->shape.features.events > events_in_block; }

  std::shared_ptr<const Model> model_;
  const FunctionTable& functions_;
};

}  // namespace covey::table
