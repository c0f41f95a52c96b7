#pragma once

#include "simulators/analysis/observations.hpp"

namespace riskcurve {

/// Past this length of θ, only the diagonals of matrices are given unless all is asked for.
inline constexpr Index kMostForWholeMatrices = 200;

enum class Quantity : std::uint8_t {
  estimate,
  lower,
  upper,
  mse,
  posterior_covariance,
  unbiased_mse,
  posterior_loss,
  sure,
  prior_variance,
  coefficient
};

/// What the estimators of one cell say of the data.
struct Estimates {
  struct Item {
    Quantity quantity;
    std::int32_t row, estimator, loss, i, j;  // from 0; −1 where one does not apply
    double value;
  };

  BoundCell cell;
  std::vector<Field> swept;
  std::vector<std::string> labels;       // of the coordinates, and then of the unobserved areas
  std::vector<std::vector<Item>> parts;  // for each observation, and within it each estimator

  /// All the parts in one list.
  std::vector<Item> items() const;
};

enum class Matrices { by_size, whole, diagonal };
/// From "auto", "whole" or "diagonal".
Matrices matrices_named(const std::string& name);

/// For each cell of the study.
std::vector<Estimates> estimate(const Study& study, const Data& data, Matrices matrices = Matrices::by_size);

/// `row_labels` describe each observation, in the further columns `row_keys` before `row`.
Frame estimate_frame(const std::vector<std::string>& swept_keys, std::vector<Estimates> estimates,
                     const std::vector<std::string>& row_keys = {},
                     const std::vector<std::vector<Field>>& row_labels = {});

}  // namespace riskcurve
