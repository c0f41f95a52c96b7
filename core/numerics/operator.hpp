#pragma once

#include <memory>
#include <optional>

#include "core/numerics/block.hpp"

namespace riskcurve {

class DenseMap;

/// An immutable square matrix that knows its structure. It is dense, or else a multiple of the identity, a diagonal or
/// 2 × 2 diagonal blocks, plus an optional low-rank term. The algebra keeps the structure, so a diagonal problem never
/// forms a p × p array.
class Operator {
 public:
  Operator() = default;
  explicit Operator(std::shared_ptr<const DenseMap> map);
  static Operator identity(Index size, double multiple = 1);
  static Operator diagonal(Vector entries);
  static Operator dense(Matrix entries);
  /// A diagonal, and in each row i one more entry, half the size away from it.
  static Operator paired(Vector entries, Vector partners);
  /// Of two of one size.
  static Operator block_diagonal(const Operator& first, const Operator& second);
  /// This operator plus left · rightᵗ.
  Operator plus_low_rank(const Matrix& left, const Matrix& right) const;

  Index size() const { return size_; }
  bool is_diagonal() const { return !map_ && !left_ && !partners_; }
  /// Whether it is a multiple of the identity.
  bool is_uniform() const { return is_diagonal() && !diagonal_; }
  /// Whether it is known to be lower triangular.
  bool is_lower() const;
  /// Null unless it is dense.
  const DenseMap* map() const { return map_.get(); }
  /// Of the identity, or of the dense map.
  double multiple() const { return multiple_; }
  /// Whether the two are equal by construction, which takes no time to tell.
  bool same_as(const Operator& other) const;
  double operator()(Index i, Index j) const;
  Vector diagonal_entries() const;
  Matrix to_dense() const;
  void add_to(Eigen::Ref<Matrix> sum) const;
  double trace() const;
  /// The c for which this is c · other, up to rounding.
  std::optional<double> ratio_to(const Operator& other) const;

  Operator transposed() const;
  Operator operator*(double factor) const;
  Operator operator*(const Operator& other) const;
  Operator operator+(const Operator& other) const;
  Operator operator-(const Operator& other) const { return *this + other * -1.0; }
  Matrix times(const Eigen::Ref<const Matrix>& columns) const;
  Vector operator*(const Vector& x) const;
  /// tr(this · other), without the product.
  double trace_with(const Operator& other) const;

  /// Applies it to every lane. The result is `in` itself for the identity, and otherwise lives in `scratch`.
  Block apply(const Block& in, Scratch& scratch) const;
  /// out = xᵗ·this·x, in each lane.
  void quadratic_form(const Block& x, double* out, Scratch scratch) const;

  // For symmetric operators.

  /// The lower-triangular L with LLᵗ = this, or nothing unless it is positive definite beyond rounding.
  std::optional<Operator> try_root() const;
  Operator root() const;
  /// An R with RRᵗ = this, which may be singular.
  Operator semidefinite_root() const;
  /// Whether `inverse` needs no factorisation.
  bool is_easy_to_invert() const;
  /// The inverse of a root, or of a positive definite operator.
  Operator inverse() const;
  double log_determinant() const;
  /// The diagonal alone, if the rest is no more than rounding error.
  Operator without_rounding() const;
  /// In no particular order.
  Vector eigenvalues() const;
  struct Eigenbasis;
  Eigenbasis eigenbasis() const;
  /// Of a positive definite operator. Throws InputError if its small eigenvalues are lost in the rounding of the large.
  Eigenbasis definite_eigenbasis() const;

 private:
  Operator without_low_rank() const;
  Vector partner_entries() const { return partners_ ? *partners_ : Vector::Zero(size_); }
  Index partner_of(Index i) const { return (i + size_ / 2) % size_; }

  Index size_ = 0;
  double multiple_ = 1;  // of `map_`, or of the identity unless `diagonal_` is set
  std::shared_ptr<const Vector> diagonal_, partners_;
  std::shared_ptr<const Matrix> left_, right_;
  std::shared_ptr<const DenseMap> map_;
};

/// operator = vectors · diag(values) · vectorsᵗ.
struct Operator::Eigenbasis {
  Vector values;
  Operator vectors;
};

}  // namespace riskcurve
