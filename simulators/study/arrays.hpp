#pragma once

#include "core/models/options.hpp"
#include "simulators/study/inputs.hpp"
#include "simulators/study/value.hpp"

namespace riskcurve {

/// Reads every form of vector, matrix and target.
class ArrayReader {
 public:
  explicit ArrayReader(Inputs& inputs) : inputs_(inputs) {}

  Vector vector(const Setting& setting, Index length);
  Operator matrix(const Setting& setting, Index size, Definite need);
  Target target(const Setting& setting, const Model& model);
  /// A point in each column.
  Matrix points(const Setting& setting, Index length);
  std::optional<Index> size_of(const Setting& setting);

  /// Of the files read so far.
  const Fingerprint& fingerprint() const { return fingerprint_; }

 private:
  struct FileRequest {
    std::optional<Index> rows;
    bool variances = false;  // whether a vector in it holds variances or standard errors, which are positive
  };
  struct FileNumbers {
    Matrix values, unobserved;
    std::string shape;
  };
  FileNumbers from_file(const Setting& setting, const FileRequest& request);
  Vector vector(const Setting& setting, Index length, bool variances);
  Operator unchecked_matrix(const Setting& setting, Index size, Definite need);
  Target regression(const Setting& setting, Index length);

  Inputs& inputs_;
  Fingerprint fingerprint_;
};

}  // namespace riskcurve
