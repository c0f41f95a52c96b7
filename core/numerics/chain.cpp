#include <algorithm>

#include "core/numerics/dense_map.hpp"

namespace riskcurve {
namespace {

using Factors = std::vector<Operator>;

template <class Change>
Factors reversed(const Factors& factors, Change change) {
  Factors result;
  std::transform(factors.rbegin(), factors.rend(), std::back_inserter(result), change);
  return result;
}

/// A product in which no two neighbours merge.
class Chain final : public DenseMap {
 public:
  explicit Chain(Factors factors) : DenseMap(factors.front().size()), factors_(std::move(factors)) {
    for (const Operator& factor : factors_) cost_ += factor.map() ? factor.map()->cost() : 0;
    lower_ = std::ranges::all_of(factors_, &Operator::is_lower);
    const Factors right(factors_.begin() + std::ssize(factors_) / 2, factors_.end());
    const auto mirrors = [](const Operator& a, const Operator& b) { return a.same_as(b.transposed()); };
    if (factors_.size() % 2 == 0 && std::equal(right.rbegin(), right.rend(), factors_.begin(), mirrors))
      half_ = chained(right);
  }

  double cost() const override { return std::min(cost_, formed_cost()); }
  bool is_lower() const override { return lower_; }
  Factors factors() const override { return factors_; }
  const Operator* half() const override { return half_ ? &*half_ : nullptr; }

  bool same_as(const DenseMap& other) const override {
    return this == &other || std::ranges::equal(factors_, other.factors(), &Operator::same_as);
  }

  /// From the fuller end, whose own entries cost least against what they save.
  const Matrix& entries() const override {
    return entries_.get([this] {
      const auto weight = [](const Operator& factor) { return factor.map() ? factor.map()->cost() : kInfinity; };
      if (weight(factors_.back()) >= weight(factors_.front())) return formed(factors_);
      return transpose_of(formed(reversed(factors_, std::mem_fn(&Operator::transposed))));
    });
  }

  double trace() const override {
    // A trace may be turned, and then the ends may cancel.
    Factors turned = factors_;
    std::rotate(turned.begin(), turned.begin() + 1, turned.end());
    const Operator simpler = chained(turned);
    if (!simpler.map() || simpler.map()->factors().size() < factors_.size()) return simpler.trace();
    if (half_) return half_->map()->entries().squaredNorm() * half_->multiple() * half_->multiple();
    const Operator &first = factors_.front(), rest = chained({factors_.begin() + 1, factors_.end()});
    if (!first.map()) return first.trace_with(rest);
    if (!rest.map()) return rest.trace_with(first);
    return rest.multiple() * first.transposed().map()->entries().cwiseProduct(rest.map()->entries()).sum();
  }

  Matrix times(const MatrixView& columns) const override { return applied(factors_, factors_.size(), columns); }

  Block apply(const Block& in, Scratch& scratch) const override {
    constexpr Index kQuickToForm = 256,
                    kFewLanes = 64;  // a run with blocks so short has too few draws to repay forming
    if (size() > kQuickToForm && (cost_ <= formed_cost() || in.rows() <= kFewLanes)) return apply_from(0, in, scratch);
    Block out = scratch.block(in.rows(), size());
    const Matrix& formed = entries();
    pack_.get([&] { return PackMap(formed); }).apply(in, out);
    return out;
  }

  Operator transposed() const override { return chained(reversed(factors_, std::mem_fn(&Operator::transposed))); }

  std::optional<Operator> direct_inverse() const override {
    if (!std::ranges::all_of(factors_, &Operator::is_easy_to_invert)) return std::nullopt;
    return chained(reversed(factors_, std::mem_fn(&Operator::inverse)));
  }

 private:
  /// The first `count` factors, times the columns.
  static Matrix applied(const Factors& factors, std::size_t count, const MatrixView& columns) {
    Matrix result = factors[--count].times(columns);
    while (count > 0) result = factors[--count].times(result);
    return result;
  }

  static Matrix formed(const Factors& factors) {
    return applied(factors, factors.size() - 1, factors.back().to_dense());
  }

  double formed_cost() const { return static_cast<double>(size() * size()) / (lower_ ? 2 : 1); }

  Block apply_from(std::size_t first, const Block& in, Scratch& scratch) const {
    return first == factors_.size() ? in : factors_[first].apply(apply_from(first + 1, in, scratch), scratch);
  }

  Factors factors_;
  double cost_ = 0;
  bool lower_;
  std::optional<Operator> half_;
  Lazy<Matrix> entries_;
  Lazy<PackMap> pack_;
};

/// A product, as its multiple and the factors that are left.
struct Cancelling {
  double multiple = 1;
  Factors factors;

  void append(const Operator& next) {
    if (next.map() || next.is_uniform()) multiple *= next.multiple();
    if (next.is_uniform()) return;
    for (const Operator& factor : next.map() ? next.map()->factors() : Factors{next}) {
      const auto simpler = factors.empty() ? std::nullopt : merged(factors.back(), factor);
      if (simpler) factors.pop_back();
      simpler ? append(*simpler) : factors.push_back(factor);
    }
  }

  static std::optional<Operator> merged(const Operator& left, const Operator& right) {
    if (left.map() && right.map()) return left.map()->merged_with(*right.map());
    return left.map() || right.map() ? std::nullopt : std::optional(left * right);
  }
};

}  // namespace

Operator chained(const std::vector<Operator>& factors) {
  Cancelling product;
  for (const Operator& factor : factors) product.append(factor);
  if (product.factors.empty()) return Operator::identity(factors.front().size(), product.multiple);
  if (product.factors.size() == 1) return product.factors.front() * product.multiple;
  return Operator(std::make_shared<const Chain>(std::move(product.factors))) * product.multiple;
}

}  // namespace riskcurve
