#pragma once

#include "simulators/study/study.hpp"

namespace riskcurve {

/// Numbers as a user gives them to `estimate`.
struct Data {
  std::string name;  // for messages
  Matrix values;     // an observation in each row; or one observation, as a column
  std::vector<std::string> column_names, row_names;
  /// The names of areas that have covariates and no observation.
  std::vector<std::string> unobserved_names;
};

/// With `column`, the file has an area in each row, and one that is blank there is unobserved. Call it before the study
/// is bound.
Data read_data(const Study& study, const std::filesystem::path& file, const std::string& column = "",
               const std::string& label = "");

/// The p that the data imply, for a study that gives none.
Index implied_dimension(const Study& study, const Data& data);

/// Data in the form that a model observes.
struct Observations {
  Matrix x;  // an observation in each row
  Vector s;
  Matrix wishart;
  std::vector<std::string> labels;  // of the coordinates

  /// Throws InputError if the data do not fit the model.
  Observations(const Model& model, const Data& data);
  /// With any estimate of the scale equal to the truth.
  Observations(const Model& model, Matrix rows);

  Observed block(Index first, Index count, Scratch& scratch) const;
};

}  // namespace riskcurve
