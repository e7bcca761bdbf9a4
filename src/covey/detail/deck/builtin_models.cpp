#include "covey/detail/deck/compiled_code.hpp"
#include "covey/detail/models/builtin.hpp"
#include "library_facts.hpp"

namespace covey {

const std::vector<std::shared_ptr<const CppModel>>& builtin_models() {
  static const auto models = [] {
    std::vector<std::shared_ptr<const CppModel>> all;
    for_each_builtin_model([&](std::string_view name, const auto& model) {
      all.push_back(cpp_model_of < COVEY_HAS_BUILTIN_KERNELS != 0 > (model, std::string(name)));
    });
    return all;
  }();
  return models;
}

}  // namespace covey
