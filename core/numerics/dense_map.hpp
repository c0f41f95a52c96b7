// The dense part of an Operator. Factorising Σ costs p³/3, and forming any inverse or product of it as much again or
// more, so those stay unformed until their entries are asked for. Most cancel first: L⁻¹L, Σ⁻¹Σ, ΓᵗΓ.
#pragma once

#include "core/numerics/dense.hpp"
#include "core/numerics/lazy.hpp"
#include "core/numerics/operator.hpp"
#include "core/numerics/pack_map.hpp"

namespace riskcurve {

class DenseMap : public std::enable_shared_from_this<DenseMap> {
 public:
  explicit DenseMap(Index size) : size_(size) {}
  virtual ~DenseMap() = default;

  Index size() const { return size_; }
  /// The multiply-adds of applying it to one vector.
  virtual double cost() const = 0;
  virtual bool is_lower() const = 0;
  /// Whether it is the same by construction.
  virtual bool same_as(const DenseMap& other) const = 0;

  virtual const Matrix& entries() const = 0;
  virtual double entry(Index i, Index j) const { return entries()(i, j); }
  virtual double trace() const { return entries().trace(); }
  virtual Matrix times(const MatrixView& columns) const = 0;
  virtual Block apply(const Block& in, Scratch& scratch) const = 0;

  virtual Operator transposed() const = 0;
  /// If that needs no factorisation.
  virtual std::optional<Operator> direct_inverse() const = 0;
  /// this · right, if that is simpler than the two side by side.
  virtual std::optional<Operator> merged_with(const DenseMap& /*right*/) const { return std::nullopt; }
  /// Of a product, from the left.
  virtual std::vector<Operator> factors() const { return {as_operator()}; }
  /// An A with this = AᵗA, if one is at hand.
  virtual const Operator* half() const { return nullptr; }

  // For symmetric maps.
  virtual std::optional<Operator> root() const;
  const Operator::Eigenbasis& eigenbasis() const;

 protected:
  Operator as_operator() const { return Operator(shared_from_this()); }

 private:
  Index size_;
  Lazy<std::optional<Operator>> root_;
  Lazy<Operator::Eigenbasis> eigenbasis_;
};

/// What is known of a stored matrix, beyond its entries.
struct MatrixFacts {
  bool lower = false, orthogonal = false;
  std::weak_ptr<const DenseMap> square;  // of which it is the root
};
Operator stored_matrix(Matrix entries, MatrixFacts facts);

/// The product of the factors, from the left, less all that cancels.
Operator chained(const std::vector<Operator>& factors);

}  // namespace riskcurve
