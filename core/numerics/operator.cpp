#include "core/numerics/operator.hpp"

#include "core/numerics/dense_map.hpp"
#include "core/numerics/errors.hpp"
#include "core/numerics/panels.hpp"
#include "core/numerics/spectrum.hpp"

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

/// Whether they send one vector the same way. If not, they are not proportional, and need not be formed to show it.
bool may_be_proportional(const Operator& a, const Operator& b) {
  const Vector probe = Vector::LinSpaced(a.size(), 1, static_cast<double>(a.size())).array().square().sin();
  return !(std::abs((a * probe).stableNormalized().dot((b * probe).stableNormalized())) < 1 - 1e-6);
}

}  // namespace

Operator::Operator(std::shared_ptr<const DenseMap> map) : size_(map->size()), map_(std::move(map)) {}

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
  bool lower = true, upper = true;
  for (Index j = 0; j < entries.cols() && (lower || upper); ++j) {
    lower = lower && (entries.col(j).head(j).array() == 0).all();
    upper = upper && (entries.col(j).tail(entries.rows() - j - 1).array() == 0).all();
  }
  return lower && upper ? diagonal(entries.diagonal()) : stored_matrix(std::move(entries), {.lower = lower});
}

Operator Operator::plus_low_rank(const Matrix& left, const Matrix& right) const {
  if (left.cols() == 0) return *this;
  if (map_ || left.cols() > 16 + size_ / 8) return dense(to_dense() + product(left, right.transpose()));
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

bool Operator::is_lower() const { return map_ ? map_->is_lower() : is_diagonal(); }

bool Operator::same_as(const Operator& other) const {
  if (multiple_ != other.multiple_) return false;
  if (map_ || other.map_) return map_ && other.map_ && map_->same_as(*other.map_);
  return (diagonal_ && other.diagonal_ ? *diagonal_ == *other.diagonal_ : diagonal_ == other.diagonal_) &&
         partners_ == other.partners_ && left_ == other.left_ && right_ == other.right_;
}

double Operator::operator()(Index i, Index j) const {
  if (map_) return multiple_ * map_->entry(i, j);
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
  if (map_) return evaluated(multiple_ * map_->entries());
  Matrix entries = evaluated(Matrix::Zero(size_, size_));
  add_to(entries);
  return entries;
}

void Operator::add_to(Eigen::Ref<Matrix> sum) const {
  if (map_) {
    const Matrix& entries = map_->entries();
    for_each_panel(0, size_, [&](Index col, Index cols) {
      sum.middleCols(col, cols) += multiple_ * entries.middleCols(col, cols);
    });
    return;
  }
  if (left_) subtract_product(sum, -*left_, right_->transpose());
  sum.diagonal() += without_low_rank().diagonal_entries();
  for (Index i = 0; partners_ && i < size_; ++i) sum(i, partner_of(i)) += (*partners_)[i];
}

double Operator::trace() const {
  if (map_) return multiple_ * map_->trace();
  return (diagonal_ ? diagonal_->sum() : multiple_ * static_cast<double>(size_)) +
         (left_ ? left_->cwiseProduct(*right_).sum() : 0);
}

std::optional<double> Operator::ratio_to(const Operator& other) const {
  if (map_ && other.map_ ? map_->same_as(*other.map_) : is_uniform() && other.is_uniform())
    return multiple_ / other.multiple_;
  if ((map_ || other.map_) && !(is_uniform() && multiple_ == 0) && !may_be_proportional(*this, other))
    return std::nullopt;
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
  if (map_) return map_->transposed() * multiple_;
  Operator result = *this;
  std::swap(result.left_, result.right_);
  if (partners_) result.partners_ = std::make_shared<const Vector>(halves_swapped(*partners_));
  return result;
}

Operator Operator::operator*(double factor) const {
  if (factor == 1) return *this;
  if (factor == 0) return identity(size_, 0);
  if (map_) {
    Operator result = *this;
    result.multiple_ *= factor;
    return result;
  }
  Operator base = diagonal_ ? diagonal(*diagonal_ * factor) : identity(size_, multiple_ * factor);
  if (partners_) base = paired(base.diagonal_entries(), *partners_ * factor);
  return left_ ? base.plus_low_rank(*left_ * factor, *right_) : base;
}

Operator Operator::operator*(const Operator& other) const {
  if (is_uniform()) return other * multiple_;
  if (other.is_uniform()) return *this * other.multiple_;
  if (map_ || other.map_) return chained({*this, other});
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
  if (other.is_uniform() && other.multiple_ == 0) return *this;
  if (map_ && other.map_ && map_->same_as(*other.map_)) return Operator(map_) * (multiple_ + other.multiple_);
  if (map_ || other.map_) {
    Matrix sum = to_dense();
    other.add_to(sum);
    return dense(std::move(sum));
  }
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
  if (map_) {
    Matrix result = map_->times(columns);
    if (multiple_ != 1) result *= multiple_;
    return result;
  }
  Matrix result = diagonal_ ? evaluated(diagonal_->asDiagonal() * columns) : evaluated(multiple_ * columns);
  if (partners_) result += partners_->asDiagonal() * halves_swapped(columns);
  if (left_) subtract_product(result, *left_, -inner_product(*right_, columns));
  return result;
}

Vector Operator::operator*(const Vector& x) const { return is_uniform() ? Vector(multiple_ * x) : Vector(times(x)); }

double Operator::trace_with(const Operator& other) const {
  if (is_uniform()) return multiple_ * other.trace();
  if (map_) return other.map_ ? (*this * other).trace() : other.trace_with(*this);
  double paired_part = 0;
  for (Index i = 0; partners_ && i < size_; ++i) paired_part += (*partners_)[i] * other(partner_of(i), i);
  return without_low_rank().diagonal_entries().dot(other.diagonal_entries()) + paired_part +
         (left_ ? other.times(*left_).cwiseProduct(*right_).sum() : 0);
}

Block Operator::apply(const Block& in, Scratch& scratch) const {
  if (is_uniform() && multiple_ == 1) return in;
  if (map_) {
    Block out = map_->apply(in, scratch);
    if (multiple_ != 1) out *= multiple_;
    return out;
  }
  Block out = scratch.block(in.rows(), size_);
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
  } else if (const Operator* half = map_ ? map_->half() : nullptr) {
    const Block mapped = half->apply(x, scratch);
    lane_dot(mapped, mapped, out);
    Block(out, x.rows(), 1) *= multiple_;
  } else {
    lane_dot(x, apply(x, scratch), out);
  }
}

std::optional<Operator> Operator::try_root() const {
  if (is_uniform()) return multiple_ > 0 ? std::optional(identity(size_, std::sqrt(multiple_))) : std::nullopt;
  if (is_diagonal()) return diagonal_->minCoeff() > 0 ? std::optional(diagonal(diagonal_->cwiseSqrt())) : std::nullopt;
  if (!map_ || multiple_ < 0) return dense(to_dense()).try_root();
  const auto lower = map_->root();
  return lower ? std::optional(*lower * std::sqrt(multiple_)) : std::nullopt;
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

bool Operator::is_easy_to_invert() const { return is_diagonal() || (map_ && map_->direct_inverse()); }

Operator Operator::inverse() const {
  if (is_uniform()) return identity(size_, 1 / multiple_);
  if (is_diagonal()) return diagonal(diagonal_->cwiseInverse());
  if (const auto direct = map_ ? map_->direct_inverse() : std::nullopt) return *direct * (1 / multiple_);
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
  if (!map_) return dense(to_dense()).eigenbasis();
  const auto& [values, vectors] = map_->eigenbasis();
  return {multiple_ * values, vectors};
}

Operator::Eigenbasis Operator::definite_eigenbasis() const {
  Eigenbasis basis = eigenbasis();
  const double spread = basis.values.minCoeff() / basis.values.maxCoeff();
  // Cholesky's pivots keep their digits whatever the units of the coordinates, and so can vouch for the eigenvalues.
  if (is_diagonal() || spread > 1e-8 ||
      (spread > 0 && std::abs(basis.values.array().log().sum() - log_determinant()) < 1e-4))
    return basis;
  throw InputError(
      "the covariance's eigenvalues span too many orders of magnitude for this rule, which needs each of them; put the "
      "coordinates in comparable units");
}

}  // namespace riskcurve
