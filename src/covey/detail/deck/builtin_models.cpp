#include "covey/detail/deck/builtin_models.hpp"

#include "covey/detail/ensemble/ensemble.hpp"
#include "covey/detail/models/builtin.hpp"
#include "library_facts.hpp"

namespace covey {

const std::vector<BuiltinModel>& builtin_models() {
  static const std::vector<BuiltinModel> models = [] {
    std::vector<BuiltinModel> all;
    for_each_builtin_model([&]<class M>(std::string_view name, M /*model*/) {
      all.push_back({std::string(name), layout_of<M>(), M::derivative_instructions, 0});
      if constexpr (requires { M::derivative_additions; })
        all.back().derivative_additions = M::derivative_additions;
    });
    return all;
  }();
  return models;
}

bool has_builtin_kernels() { return COVEY_HAS_BUILTIN_KERNELS != 0; }

}  // namespace covey
