#pragma once

#include "core/engine/job.hpp"
#include "simulators/study/registry.hpp"
#include "simulators/study/results.hpp"
#include "simulators/study/sweep.hpp"
#include "simulators/study/table_options.hpp"

namespace riskcurve {

/// One cell of a study, with every kind bound to its model.
struct BoundCell {
  Bound<ModelPtr> model;
  std::vector<Bound<EstimatorPtr>> estimators;
  std::vector<Bound<Predictor>> predictors;
  std::vector<Bound<Loss>> losses;
  RunSettings settings;
};

/// A cell ready to run. Its jobs point into its problem, so it stays where it was made.
struct PlannedCell {
  Problem problem;
  std::vector<Job> jobs;
};

/// A study file, with its overrides applied. Everything that reads it throws InputError, naming the file, line and key.
class Study {
 public:
  explicit Study(StudySource source, Registry registry = Registry::built_in());
  static Study from_file(const std::filesystem::path& file, std::vector<std::string> overrides = {},
                         Registry registry = Registry::built_in());

  /// With the input files that have been read so far.
  StudySource source() const;
  const Value& tree() const { return tree_; }
  /// The title, or else the file's name.
  const std::string& title() const { return title_; }
  const Sweep& sweep() const { return sweep_; }
  Inputs& inputs() const { return *inputs_; }

  /// `p` is the dimension to use if the study gives none.
  BoundCell bind(std::size_t cell, std::optional<Index> p = std::nullopt) const;
  std::unique_ptr<PlannedCell> plan(std::size_t cell) const;

 private:
  BoundCell bind_tree(const Value& tree) const;
  template <class Action>
  auto naming_the_cell(std::size_t cell, Action action) const;

  StudySource source_;
  Registry registry_;
  Value tree_;
  Sweep sweep_;
  std::string title_;
  std::unique_ptr<Inputs> inputs_;
};

}  // namespace riskcurve
