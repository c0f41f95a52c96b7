#include "core/models/model.hpp"

#include "core/models/options.hpp"
#include "core/numerics/errors.hpp"

namespace riskcurve {

Matrix Target::basis() const {
  if (!pooled) return regressors;
  if (point.size() > kMaxDenseLength)
    throw InputError("only scalar shrinkage can pool two samples with p above " + std::to_string(kMaxDenseLength / 2));
  return Matrix::Identity(rank(), rank()).replicate(2, 1);
}

Model::Model(Spec spec) : spec_(std::move(spec)), root_(spec_.covariance.root()) {}

const Operator& Model::whiten() const {
  std::call_once(whiten_once_, [this] { whiten_ = root_.inverse(); });
  return whiten_;
}

const Operator& Model::precision() const {
  std::call_once(precision_once_, [this] { precision_ = whiten().transposed() * whiten(); });
  return precision_;
}

std::optional<double> Model::precision_multiple(const Operator& metric) const {
  if (metric.is_diagonal() != covariance().is_diagonal()) return std::nullopt;
  return metric.ratio_to(precision());
}

ScaleLaw Model::scale_law(Index k) const {
  if (scale() == Scale::known) return {};
  if (scale() == Scale::unknown_variance) return {df(), df() + 2, 0};
  return {df() + 1 - static_cast<double>(k), df(), static_cast<double>(length() - k)};
}

double Model::optimal_constant(Index k) const {
  const ScaleLaw law = scale_law(k);
  return static_cast<double>(k - 2) * (law.known() ? 1 : law.d / (law.m + 2 + law.j));
}

}  // namespace riskcurve
