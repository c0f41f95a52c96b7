#include "core/numerics/operator.hpp"

#include <mutex>

#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"
#include "core/numerics/pack_map.hpp"

namespace riskcurve {
namespace {

std::shared_ptr<const Matrix> appended(const std::shared_ptr<const Matrix>& first, const Matrix& second) {
  return std::make_shared<const Matrix>(first ? side_by_side(*first, second) : second);
}

Matrix halves_swapped(const MatrixView& rows) {
  Matrix swapped(rows.rows(), rows.cols());
  swapped << rows.bottomRows(rows.rows() / 2), rows.topRows(rows.rows() / 2);
  return swapped;
}

}  // namespace

struct Operator::Derived {
  std::once_flag root_once, map_once;
  std::optional<Operator> root;
  PackMap map;
};

Operator Operator::paired(Vector entries, Vector partners) {
  Operator result = diagonal(std::move(entries));
  if (!partners.isZero(0)) result.partners_ = std::make_shared<const Vector>(std::move(partners));
  return result;
}

Operator Operator::identity(Index size, double multiple) {
  Operator result;
  result.size_ = size;
  result.multiple_ = multiple;
  return result;
}

Operator Operator::diagonal(Vector entries) {
  Operator result = identity(entries.size(), entries.size() > 0 ? entries[0] : 1);
  if ((entries.array() != result.multiple_).any())
    result.diagonal_ = std::make_shared<const Vector>(std::move(entries));
  return result;
}

Operator Operator::dense(Matrix entries) {
  Operator result = identity(entries.rows());
  result.lower_ = true;
  bool upper = true;
  for (Index j = 0; j < entries.cols() && (result.lower_ || upper); ++j) {
    result.lower_ = result.lower_ && (entries.col(j).head(j).array() == 0).all();
    upper = upper && (entries.col(j).tail(entries.rows() - j - 1).array() == 0).all();
  }
  if (result.lower_ && upper) return diagonal(entries.diagonal());
  result.dense_ = std::make_shared<const Matrix>(std::move(entries));
  result.derived_ = std::make_shared<Derived>();
  return result;
}

Operator Operator::plus_low_rank(const Matrix& left, const Matrix& right) const {
  if (left.cols() == 0) return *this;
  if (dense_ || left.cols() > 16 + size_ / 8) return dense(to_dense() + product(left, right.transpose()));
  Operator result = *this;
  result.left_ = appended(left_, left);
  result.right_ = appended(right_, right);
  return result;
}

Operator Operator::without_low_rank() const {
  Operator result = *this;
  result.left_ = result.right_ = nullptr;
  return result;
}

double Operator::operator()(Index i, Index j) const {
  if (dense_) return (*dense_)(i, j);
  const double low_rank = left_ ? left_->row(i).dot(right_->row(j)) : 0;
  if (i != j) return low_rank + (partners_ && j == partner_of(i) ? (*partners_)[i] : 0);
  return low_rank + (diagonal_ ? (*diagonal_)[i] : multiple_);
}

Vector Operator::diagonal_entries() const {
  Vector entries(size_);
  for (Index i = 0; i < size_; ++i) entries[i] = (*this)(i, i);
  return entries;
}

Matrix Operator::to_dense() const {
  if (dense_) return *dense_;
  Matrix entries = left_ ? product(*left_, right_->transpose()) : Matrix::Zero(size_, size_);
  entries.diagonal() += without_low_rank().diagonal_entries();
  for (Index i = 0; partners_ && i < size_; ++i) entries(i, partner_of(i)) += (*partners_)[i];
  return entries;
}

double Operator::trace() const {
  if (dense_) return dense_->trace();
  return (diagonal_ ? diagonal_->sum() : multiple_ * static_cast<double>(size_)) +
         (left_ ? left_->cwiseProduct(*right_).sum() : 0);
}

std::optional<double> Operator::ratio_to(const Operator& other) const {
  if (is_uniform() && other.is_uniform()) return multiple_ / other.multiple_;
  const double ratio = trace() / other.trace();
  const Vector scale = diagonal_entries().cwiseAbs().cwiseSqrt();
  const bool both_diagonal = is_diagonal() && other.is_diagonal();
  for (Index j = 0; j < size_; ++j) {
    for (Index i = both_diagonal ? j : 0; i < (both_diagonal ? j + 1 : size_); ++i) {
      if (!(std::abs((*this)(i, j) - ratio * other(i, j)) <= 1e-12 * scale[i] * scale[j])) return std::nullopt;
    }
  }
  return ratio;
}

Operator Operator::transposed() const {
  if (dense_) return dense(transpose_of(*dense_));
  Operator result = *this;
  std::swap(result.left_, result.right_);
  if (partners_) result.partners_ = std::make_shared<const Vector>(halves_swapped(*partners_));
  return result;
}

Operator Operator::operator*(double factor) const {
  if (factor == 1) return *this;
  if (dense_) return dense(*dense_ * factor);
  Operator base = diagonal_ ? diagonal(*diagonal_ * factor) : identity(size_, multiple_ * factor);
  if (partners_) base = paired(base.diagonal_entries(), *partners_ * factor);
  return left_ ? base.plus_low_rank(*left_ * factor, *right_) : base;
}

Operator Operator::operator*(const Operator& other) const {
  if (is_uniform()) return other * multiple_;
  if (other.is_uniform()) return *this * other.multiple_;
  if (other.dense_) return dense(times(*other.dense_));
  if (dense_ && other.is_diagonal()) return dense(*dense_ * other.diagonal_->asDiagonal());
  if (dense_) return (other.transposed() * transposed()).transposed();
  // (D + ABᵗ)(E + CFᵗ) = DE + A(EᵗB)ᵗ + (this · C)Fᵗ
  const Operator base = other.without_low_rank();
  const Vector own = without_low_rank().diagonal_entries(), theirs = base.diagonal_entries();
  Operator result = diagonal(own.cwiseProduct(theirs));
  if (partners_ || other.partners_) {
    result = paired(own.cwiseProduct(theirs) + partner_entries().cwiseProduct(halves_swapped(other.partner_entries())),
                    own.cwiseProduct(other.partner_entries()) + partner_entries().cwiseProduct(halves_swapped(theirs)));
  }
  if (left_) result = result.plus_low_rank(*left_, base.transposed().times(*right_));
  if (other.left_) result = result.plus_low_rank(times(*other.left_), *other.right_);
  return result;
}

Operator Operator::operator+(const Operator& other) const {
  if (dense_ || other.dense_) return dense(to_dense() + other.to_dense());
  Operator result = diagonal_ || other.diagonal_
                        ? diagonal(without_low_rank().diagonal_entries() + other.without_low_rank().diagonal_entries())
                        : identity(size_, multiple_ + other.multiple_);
  if (partners_ || other.partners_)
    result = paired(result.diagonal_entries(), partner_entries() + other.partner_entries());
  for (const Operator* term : {this, &other}) {
    if (term->left_) result = result.plus_low_rank(*term->left_, *term->right_);
  }
  return result;
}

Matrix Operator::times(const MatrixView& columns) const {
  if (dense_) return product(*dense_, columns);
  Matrix result = diagonal_ ? Matrix(diagonal_->asDiagonal() * columns) : Matrix(multiple_ * columns);
  if (partners_) result += partners_->asDiagonal() * halves_swapped(columns);
  if (left_) result += product(*left_, inner_product(*right_, columns));
  return result;
}

Vector Operator::operator*(const Vector& x) const { return is_uniform() ? Vector(multiple_ * x) : Vector(times(x)); }

double Operator::trace_with(const Operator& other) const {
  if (is_uniform()) return multiple_ * other.trace();
  if (dense_ && other.dense_) return dense_->cwiseProduct(transpose_of(*other.dense_)).sum();
  if (dense_) return other.trace_with(*this);
  double paired_part = 0;
  for (Index i = 0; partners_ && i < size_; ++i) paired_part += (*partners_)[i] * other(partner_of(i), i);
  return without_low_rank().diagonal_entries().dot(other.diagonal_entries()) + paired_part +
         (left_ ? other.times(*left_).cwiseProduct(*right_).sum() : 0);
}

Block Operator::apply(const Block& in, Scratch& scratch) const {
  if (is_uniform() && multiple_ == 1) return in;
  Block out = scratch.block(in.rows(), size_);
  if (dense_) {
    std::call_once(derived_->map_once, [this] { derived_->map = PackMap(*dense_); });
    derived_->map.apply(in, out);
    return out;
  }
  Scratch temporary = scratch;
  Block coefficients = temporary.block(in.rows(), left_ ? left_->cols() : 0);
  for (Index a = 0; a < coefficients.cols(); ++a) {
    sum_columns(in.rows(), size_, column(coefficients, a),
                [x = in.data(), right = right_->col(a).data()](Index at, Index j) { return load(x + at) * right[j]; });
  }
  for (Index j = 0; j < size_; ++j) {
    double factor = diagonal_ ? (*diagonal_)[j] : multiple_, *target = column(out, j);
    const double* from = column(in, j);
    const auto add = [&](double weight, const double* lanes) {  // the first also brings in the diagonal
      fill(target, in.rows(), [=, from = std::exchange(from, target), factor = std::exchange(factor, 1)](Index i) {
        return factor * load(from + i) + weight * load(lanes + i);
      });
    };
    if (is_diagonal()) fill(target, in.rows(), [=](Index i) { return factor * load(from + i); });
    if (partners_) add((*partners_)[j], column(in, partner_of(j)));
    for (Index a = 0; a < coefficients.cols(); ++a) add((*left_)(j, a), column(coefficients, a));
  }
  return out;
}

void Operator::quadratic_form(const Block& x, double* out, Scratch scratch) const {
  if (is_diagonal() && diagonal_) {
    sum_columns(x.rows(), size_, out, [x = x.data(), d = diagonal_->data()](Index at, Index j) {
      return d[j] * load(x + at) * load(x + at);
    });
  } else {
    lane_dot(x, apply(x, scratch), out);
  }
}

std::optional<Operator> Operator::try_root() const {
  if (is_uniform()) return multiple_ > 0 ? std::optional(identity(size_, std::sqrt(multiple_))) : std::nullopt;
  if (is_diagonal()) return diagonal_->minCoeff() > 0 ? std::optional(diagonal(diagonal_->cwiseSqrt())) : std::nullopt;
  if (!dense_) return dense(to_dense()).try_root();
  std::call_once(derived_->root_once, [this] {
    auto lower = cholesky(*dense_);
    // A pivot at the level of rounding belongs to a singular matrix.
    if (lower && (lower->diagonal().array().square() > 1e-13 * dense_->diagonal().array()).all())
      derived_->root = dense(std::move(*lower));
  });
  return derived_->root;
}

Operator Operator::root() const {
  if (auto result = try_root()) return *result;
  throw InputError("a matrix made from the study's covariances is singular up to rounding");
}

Operator Operator::semidefinite_root() const {
  if (auto result = try_root()) return *result;
  const auto [values, vectors] = eigenbasis();
  return vectors * diagonal(values.cwiseMax(0).cwiseSqrt());
}

Operator Operator::inverse() const {
  if (is_uniform()) return identity(size_, 1 / multiple_);
  if (is_diagonal()) return diagonal(diagonal_->cwiseInverse());
  if (dense_ && lower_) return dense(solve_lower(*dense_, Matrix::Identity(size_, size_)));
  const Operator whiten = root().inverse();
  return whiten.transposed() * whiten;
}

double Operator::log_determinant() const {
  if (is_uniform()) return static_cast<double>(size_) * std::log(multiple_);
  return 2 * root().diagonal_entries().array().log().sum();
}

Operator Operator::without_rounding() const {
  const Operator part = diagonal(diagonal_entries());
  return ratio_to(part) ? part : *this;
}

Vector Operator::eigenvalues() const {
  return is_diagonal() ? diagonal_entries() : symmetric_eigen(to_dense(), false).values;
}

Operator::Eigenbasis Operator::eigenbasis() const {
  if (is_diagonal()) return {diagonal_entries(), identity(size_)};
  auto [values, vectors] = symmetric_eigen(to_dense());
  return {std::move(values), dense(std::move(vectors))};
}

}  // namespace riskcurve
