#include "core/losses/loss.hpp"

namespace riskcurve {

QuadraticForm normal_divergence(double beta, const Operator& truth, const std::optional<Operator>& excess) {
  const double alpha = 1 - beta;
  if (!excess) return {truth.inverse() * 0.5, 0, alpha * beta};
  Vector growths;  // ω − 1, for the eigenvalues ω of truth⁻¹(truth + excess)
  if (const auto ratio = excess->ratio_to(truth)) {
    growths.setConstant(truth.size(), *ratio);
  } else {
    const Operator whiten = truth.root().inverse();
    growths = (whiten * *excess * whiten.transposed()).eigenvalues();
  }
  double offset = 0;
  for (const double growth : growths) {  // each form is stable on its half
    offset += beta <= 0.5 ? (compressed(beta, -growth / (1 + growth)) + std::log1p(growth)) / (2 * alpha)
                          : (compressed(alpha, growth) - std::log1p(growth)) / (2 * beta);
  }
  return {(truth + *excess * alpha).inverse() * 0.5, offset, alpha * beta};
}

NormalErrorRisk::NormalErrorRisk(const QuadraticForm& form, const Operator& covariance)
    : b_(form.b), constant_(form.offset), metric_(form.metric) {
  if (b_ == 0) {
    constant_ += metric_.trace_with(covariance);
    return;
  }
  // ½ Σ u_b(2ξ) = log det(I + 2bM)/2b, for the eigenvalues ξ of M = RᵗCR, where H = RRᵗ.
  const Operator root = metric_.root();
  const Operator m = root.transposed() * covariance * root;
  const Operator grown = Operator::identity(m.size()) + m * (2 * b_);
  const double squares = m.trace_with(m);
  const bool series = 2 * b_ * std::sqrt(squares) < 1e-4;
  constant_ +=
      series ? m.trace() - b_ * squares + 4 * b_ * b_ / 3 * (m * m).trace_with(m) : grown.log_determinant() / (2 * b_);
  metric_ = root * grown.inverse() * root.transposed();
}

double mle_risk(const Model& model, const QuadraticForm& form) {
  if (const auto zeta = form.b > 0 ? model.precision_multiple(form.metric) : std::nullopt) {
    return saturated(form.b, form.offset + static_cast<double>(model.length()) / 2 * compressed(form.b, 2 * *zeta));
  }
  return NormalErrorRisk(form, model.covariance()).unbiased();
}

}  // namespace riskcurve
