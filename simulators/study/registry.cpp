#include "simulators/study/registry.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/numerics/errors.hpp"
#include "core/numerics/fingerprint.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {

// A built-in kind is one file in core/ that defines its function, and one line here.
// clang-format off
#define RISKCURVE_BUILT_IN_KINDS(KIND)        \
  KIND(ModelKind, models, normal)             \
  KIND(ModelKind, models, unknown_variance)   \
  KIND(ModelKind, models, unknown_covariance) \
  KIND(ModelKind, models, two_sample)         \
  KIND(EstimatorKind, estimators, mle)                 \
  KIND(EstimatorKind, estimators, linear)              \
  KIND(EstimatorKind, estimators, james_stein)         \
  KIND(EstimatorKind, estimators, baranchik)           \
  KIND(EstimatorKind, estimators, strawderman)         \
  KIND(EstimatorKind, estimators, harmonic)            \
  KIND(EstimatorKind, estimators, berger)              \
  KIND(EstimatorKind, estimators, hierarchical)        \
  KIND(EstimatorKind, estimators, soft_threshold)      \
  KIND(EstimatorKind, estimators, hard_threshold)      \
  KIND(EstimatorKind, estimators, sure_threshold)      \
  KIND(EstimatorKind, estimators, coordinatewise)      \
  KIND(EstimatorKind, estimators, horseshoe)           \
  KIND(EstimatorKind, estimators, empirical_bayes)     \
  KIND(EstimatorKind, estimators, npmle)               \
  KIND(EstimatorKind, estimators, limited_translation) \
  KIND(EstimatorKind, estimators, multiple_shrinkage)  \
  KIND(PredictorKind, predictors, plug_in)  \
  KIND(PredictorKind, predictors, inflated) \
  KIND(PredictorKind, predictors, bayes)    \
  KIND(LossKind, losses, quadratic)  \
  KIND(LossKind, losses, divergence) \
  KIND(LossKind, losses, matrix)
// clang-format on

#define RISKCURVE_DECLARE(Type, list, name) Type name##_kind();
RISKCURVE_BUILT_IN_KINDS(RISKCURVE_DECLARE)

namespace {

template <class Product>
void add_kind(std::vector<Kind<Product>>& kinds, Kind<Product> kind) {
  if (std::ranges::count(kinds, kind.name, &Kind<Product>::name) > 0)
    throw InputError(fmt::format("there is already a kind named `{}`", kind.name));
  kinds.push_back(std::move(kind));
}

template <class Product>
std::string list_kinds(const std::string& table, const std::vector<Kind<Product>>& kinds) {
  std::string out = table + "\n";
  for (const auto& kind : kinds) {
    out += fmt::format("\n  {}: {}\n", kind.name, kind.summary);
    for (const KeyHelp& key : kind.keys) out += fmt::format("      {:<23}{}\n", key.name, key.meaning);
  }
  return out;
}

}  // namespace

Registry Registry::built_in() {
  Registry registry;
#define RISKCURVE_ADD(Type, list, name) registry.list.push_back(name##_kind());
  RISKCURVE_BUILT_IN_KINDS(RISKCURVE_ADD)
  return registry;
}

void Registry::add(EstimatorKind kind) { add_kind(estimators, std::move(kind)); }
void Registry::add(PredictorKind kind) { add_kind(predictors, std::move(kind)); }
void Registry::add(LossKind kind) { add_kind(losses, std::move(kind)); }

Registry Registry::load_plugin(const std::filesystem::path& file) {
  const std::string version =
      Fingerprint().add(read_bytes(file, kMaxDataBytes)).hex();  // a rebuilt plug-in's work is redone
  const auto refuse = [&](const std::string& reason) {
    throw InputError(fmt::format("{}: {}", file.string(), reason));
  };
  // Lazily, so that a plug-in for another version can say so before its symbols are missed. It is never unloaded.
  void* library = dlopen(std::filesystem::absolute(file).c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library)
    refuse(fmt::format("cannot be loaded as a plug-in for riskcurve {}; if it is for another version, rebuild it ({})",
                       RISKCURVE_VERSION, dlerror()));
  const auto built_for = reinterpret_cast<const char* (*)()>(dlsym(library, "riskcurve_plugin_version"));
  const auto register_kinds = reinterpret_cast<void (*)(Registry&)>(dlsym(library, "riskcurve_plugin_register"));
  if (built_for && std::string_view(built_for()) != RISKCURVE_VERSION) {
    refuse(
        fmt::format("was built for riskcurve version {}, and this is {}; rebuild it", built_for(), RISKCURVE_VERSION));
  }
  if (!built_for || !register_kinds) refuse("is not a riskcurve plug-in: it has no RISKCURVE_PLUGIN function");
  Registry added;
  register_kinds(added);
  const auto adopt = [&](auto& kinds) {
    for (auto& kind : kinds) {
      kind.version += version;
      add(kind);
    }
  };
  adopt(added.estimators);
  adopt(added.predictors);
  adopt(added.losses);
  return added;
}

std::string Registry::listing() const {
  return joined({list_kinds("[model]", models), list_kinds("[estimator.NAME]", estimators),
                 list_kinds("[predictor.NAME]", predictors), list_kinds("[loss.NAME]", losses)},
                "\n");
}

}  // namespace riskcurve
