#pragma once

#include "covey/detail/methods/model_on_rows.hpp"
#include "covey/detail/methods/model_table.hpp"
#include "covey/detail/methods/tableaux.hpp"

namespace covey {

/// All that is compiled for a C++ model's watched steps on a CPU: a few short functions over rows of type T.
/// Only a `Stiff` one has the Jacobian, and only the other has quiet steps.
template <class M, class Real, bool Stiff, class T>
class CompiledTable final : public FunctionTable {
 public:
  CompiledTable(const M& model, Scheme scheme)
      : model_(model), tableau_(explicit_tableau<Real>(scheme)), explicit_step_(explicit_step_for(scheme)) {}

  void call(Function function, const Arguments& arguments, const Turns& turns) const override {
    static constexpr auto members = members_for(std::make_index_sequence<function_count>());
    (this->*(function == Function::explicit_step ? explicit_step_ : members[static_cast<int>(function)]))(
        arguments, turns);
  }

 private:
  using Member = void (CompiledTable::*)(const Arguments&, const Turns&) const;
  using Part = std::conditional_t<std::is_same_v<T, Real>, Real, Pack<Real>>;
  static constexpr int states = shape_of<M>().states;

  template <std::size_t... Number>
  static constexpr std::array<Member, function_count> members_for(std::index_sequence<Number...> /*all*/) {
    return {&CompiledTable::on_each_part<static_cast<Function>(Number)>...};
  }

  template <Function F>
  [[gnu::flatten]] void on_each_part([[maybe_unused]] const Arguments& given,
                                     [[maybe_unused]] const Turns& turns) const {
    if constexpr (F == Function::quiet_bank) {
      if constexpr (!Stiff && lanes_of<T> > 1 && suits_quiet_banks(shape_of<M>()))
        on_parts<F, Wide<Real>::lanes / lanes_of<Part>>(given, turns);
    } else if constexpr (F != (Stiff ? Function::quiet_step : Function::jacobian)) {
      on_parts<F, lanes_of<T> / lanes_of<Part>>(given, turns);
    }
  }

  /// The arguments are a copy, which no store to a row can change.
  template <Function F, int Parts>
  void on_parts(const Arguments arguments, const Turns& turns) const {
    // Packs that take their steps in turn overlap in the processor. A lone one stays in its registers.
    const int in_a_row = Parts > 1 ? 1 : turns.to - turns.from;
    for (int j = turns.from; j < turns.to; j += in_a_row) {
      for (int part = 0; part < Parts; ++part)
        ModelOnRows<M, Part, Parts>(model_, arguments, part).template call<F>({j, j + in_a_row});
    }
  }

  /// A small model's bank has a step for each adaptive method, with its coefficients as constants.
  static Member explicit_step_for([[maybe_unused]] Scheme scheme) {
    constexpr bool is_small = lanes_of<T> > 1 && states <= 12 && model_parts::derivative_cost<M>() <= 100;
    if constexpr (is_small && Stiff) return &CompiledTable::known_step<Scheme::automatic>;
    if constexpr (is_small && !Stiff) {
      if (scheme == Scheme::dopri5) return &CompiledTable::known_step<Scheme::dopri5>;
      if (scheme == Scheme::tsit5) return &CompiledTable::known_step<Scheme::tsit5>;
      if (scheme == Scheme::rkf78) return &CompiledTable::known_step<Scheme::rkf78>;
      if (scheme == Scheme::dop853) return &CompiledTable::known_step<Scheme::dop853>;
    }
    return &CompiledTable::any_step;
  }

  template <Scheme Method>
  [[gnu::flatten]] void known_step(const Arguments& arguments, const Turns& /*turns*/) const {
    static constexpr ExplicitTableau<Real> tableau = explicit_tableau<Real>(Method);
    take_step<tableau.stages>(tableau, arguments);
  }

  [[gnu::flatten]] void any_step(const Arguments& arguments, const Turns& /*turns*/) const {
    take_step<0>(tableau_, arguments);
  }

  template <int Stages>
  void take_step(const ExplicitTableau<Real>& tableau, const Arguments& arguments) const {
    const auto rows = [&](int k) { return static_cast<T*>(const_cast<void*>(arguments[k])); };
    const T t = *rows(0);
    const T h = *rows(1);
    const T* const constants = rows(3);
    T* const solution = rows(5);
    const auto derivative = [&](const T& time, const T* y, T* out) {
      on_each_part<Function::derivative>({&time, y, constants, out}, {});
    };
    // As a local, each stage's argument can stay in the registers.
    T argument[states];
    on_rows::explicit_step<(Stages > 0 ? states : 0), Stages, 1, T>(states, derivative, tableau, t, h,
                                                                    rows(2), rows(4), argument);
    std::copy_n(argument, states, solution);
  }

  M model_;
  ExplicitTableau<Real> tableau_;
  Member explicit_step_;
};

template <bool Stiff, class Real, class M>
std::shared_ptr<const ModelTable> table_of(const M& model, Scheme scheme) {
  Outline outline{shape_of<M>(), model_parts::watches_of<model_parts::OwnModel<M>>(), {}, {}};
  outline.has_steps = true;
  return std::make_shared<ModelTable>(ModelTable{
      std::move(outline), std::make_shared<CompiledTable<M, Real, Stiff, StepwiseRow<Real>>>(model, scheme),
      std::make_shared<CompiledTable<M, Real, Stiff, Real>>(model, scheme)});
}

}  // namespace covey
