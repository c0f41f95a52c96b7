#include "core/numerics/dense_map.hpp"
#include "core/numerics/panels.hpp"

namespace riskcurve {
namespace {

/// Two operators of one size, of which at least one is not diagonal.
class BlockDiagonal final : public DenseMap {
 public:
  BlockDiagonal(Operator first, Operator second)
      : DenseMap(2 * first.size()), first_(std::move(first)), second_(std::move(second)), half_(first_.size()) {}

  double cost() const override {
    return (first_.map() ? first_.map()->cost() : 0) + (second_.map() ? second_.map()->cost() : 0);
  }
  bool is_lower() const override { return first_.is_lower() && second_.is_lower(); }

  bool same_as(const DenseMap& map) const override {
    const auto* other = dynamic_cast<const BlockDiagonal*>(&map);
    return other && first_.same_as(other->first_) && second_.same_as(other->second_);
  }

  const Matrix& entries() const override {
    return entries_.get([this] {
      Matrix all = evaluated(Matrix::Zero(size(), size()));
      first_.add_to(all.topLeftCorner(half_, half_));
      second_.add_to(all.bottomRightCorner(half_, half_));
      return all;
    });
  }
  double entry(Index i, Index j) const override {
    if ((i < half_) != (j < half_)) return 0;
    return i < half_ ? first_(i, j) : second_(i - half_, j - half_);
  }
  double trace() const override { return first_.trace() + second_.trace(); }

  Matrix times(const MatrixView& columns) const override {
    Matrix result(size(), columns.cols());
    result << first_.times(columns.topRows(half_)), second_.times(columns.bottomRows(half_));
    return result;
  }

  Block apply(const Block& in, Scratch& scratch) const override {
    Block out = scratch.block(in.rows(), size());
    Scratch temporary = scratch;
    out << first_.apply(columns(in, 0, half_), temporary), second_.apply(columns(in, half_, half_), temporary);
    return out;
  }

  Operator transposed() const override { return Operator::block_diagonal(first_.transposed(), second_.transposed()); }

  std::optional<Operator> direct_inverse() const override {
    if (!first_.is_easy_to_invert() || !second_.is_easy_to_invert()) return std::nullopt;
    return Operator::block_diagonal(first_.inverse(), second_.inverse());
  }

  std::optional<Operator> merged_with(const DenseMap& map) const override {
    const auto* right = dynamic_cast<const BlockDiagonal*>(&map);
    if (!right) return std::nullopt;
    return Operator::block_diagonal(first_ * right->first_, second_ * right->second_);
  }

  std::optional<Operator> root() const override {
    const auto first = first_.try_root(), second = second_.try_root();
    return first && second ? std::optional(Operator::block_diagonal(*first, *second)) : std::nullopt;
  }

 private:
  Operator first_, second_;
  Index half_;
  Lazy<Matrix> entries_;
};

}  // namespace

Operator Operator::block_diagonal(const Operator& first, const Operator& second) {
  if (!first.is_diagonal() || !second.is_diagonal())
    return Operator(std::make_shared<const BlockDiagonal>(first, second));
  Vector entries(2 * first.size());
  entries << first.diagonal_entries(), second.diagonal_entries();
  return diagonal(std::move(entries));
}

}  // namespace riskcurve
