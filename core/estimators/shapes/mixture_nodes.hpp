#pragma once

#include "core/estimators/estimator.hpp"
#include "core/estimators/shapes/mixture_prior.hpp"

namespace riskcurve {

/// The coordinates r = T(x − centre) in which, given β and w, the data have the covariance diag(d) + wI.
struct MixtureFrame {
  std::shared_ptr<const MixturePrior> prior;
  Operator forward;  // T
  Vector d;
  Matrix basis;        // orthonormal: the flat directions, then the m proper ones
  Matrix proper_root;  // of the prior covariance on the proper directions, at λ = 1
  Vector ones;         // T·1 on the proper directions; empty if ρ has no effect
  Operator back;       // Cov(x)·Tᵗ
  AffineMap residual;  // (I − basis·basisᵗ)r

  MixtureFrame(std::shared_ptr<const MixturePrior> mixture, const Operator& covariance);
  Index rank() const { return basis.cols(); }
  Index proper_rank() const { return proper_root.rows(); }
};

/// The nodes that share one w. With W = (diag(d) + wI)⁻¹, the basis is made orthonormal in W, and V = W·basis. For the
/// residual r, c = Vᵗr is the fit, and b = c's proper part + lift·(proper coordinates of x) is its distance from the
/// prior mean. A node's quadratic form is rᵗWr − cᵗc + bᵗMb, a sum of terms that are not negative, and its score is Wr
/// − V(c − Mb).
struct MixtureLevel {
  double w;
  Vector precision;  // W
  Matrix v, lift;
  double log_weight;

  struct SubNode {
    double log_weight;
    Matrix pull;  // M
  };
  /// Over λ and ρ. Empty if m = 0.
  std::vector<SubNode> sub_nodes;
};

/// A quadrature rule over the prior's scales that is accurate for x like the probes.
std::vector<MixtureLevel> mixture_levels(const MixtureFrame& frame, const Neighbourhood& near);

}  // namespace riskcurve
