#pragma once

#include <filesystem>

#include "core/predictors/predictor.hpp"

namespace riskcurve {

/// Every kind that a study may name.
struct Registry {
  std::vector<ModelKind> models;
  std::vector<EstimatorKind> estimators;
  std::vector<PredictorKind> predictors;
  std::vector<LossKind> losses;

  static Registry built_in();

  /// Throws InputError if the name is taken.
  void add(EstimatorKind kind);
  void add(PredictorKind kind);
  void add(LossKind kind);

  /// Adds the kinds of a shared library that was built with RISKCURVE_PLUGIN, and returns them.
  Registry load_plugin(const std::filesystem::path& file);

  /// Every kind with its keys, for people to read.
  std::string listing() const;
};

}  // namespace riskcurve

/// Begins a plug-in's one function, which adds its kinds to the named Registry.
#define RISKCURVE_PLUGIN(registry)                                                           \
  extern "C" __attribute__((visibility("default"))) const char* riskcurve_plugin_version() { \
    return RISKCURVE_VERSION;                                                                \
  }                                                                                          \
  extern "C" __attribute__((visibility("default"))) void riskcurve_plugin_register(::riskcurve::Registry&(registry))
