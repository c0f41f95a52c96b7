#include "core/estimators/shapes/mixture_nodes.hpp"

#include <algorithm>

#include "core/numerics/dense.hpp"
#include "core/numerics/special.hpp"
#include "core/numerics/spectrum.hpp"
#include "core/numerics/thinning.hpp"

namespace riskcurve {
namespace {

/// The log density of log κ, for κ ~ Gamma(df/2, rate df/2), up to a constant.
double log_gamma_weight(double df, double log_kappa) { return df / 2 * (log_kappa - std::expm1(log_kappa)); }

Core core_around(double low, double high, double panel_width, std::vector<double> breaks) {
  std::ranges::sort(breaks);
  if (!breaks.empty()) {
    low = std::min(low, breaks.front() - 1);
    high = std::max(high, breaks.back() + 1);
  }
  return {low, high, panel_width, std::move(breaks)};
}

/// log(at) + offset, for each break of a density.
void add_log_breaks(std::vector<double>& to, const ScaleDensity& density, double offset) {
  for (const double at : density.breaks) to.push_back(std::log(at) + offset);
}

/// A rule for a prior alone. The nodes carry its weight, and have no values yet.
std::vector<LogNode> prior_rule(const std::function<double(double)>& log_density, const Core& core) {
  std::vector<LogNode> rule = adaptive_rule([&](double u) { return Vector::Constant(1, log_density(u)); }, core);
  const double total = log_integrals(rule)[0];
  for (LogNode& node : rule) node.log_weight += node.log_values[0];
  // Inside the core, data far from the prior mean can lift a node of tiny weight.
  std::erase_if(rule, [&](const LogNode& node) {
    return !(node.log_weight > total - (node.at < core.high && node.at > core.low - 4 ? 700 : 60));
  });
  return rule;
}

/// The probes at one w and one ρ/κ, in the coordinates where M is diagonal at every λ.
struct ProperStage {
  Matrix directions;  // M = directions · diag(1/(1 + variances/λ)) · directionsᵗ
  Vector variances;
  Matrix squares;  // of each probe's coordinates
  double log_constant = 0;

  ProperStage(const MixtureFrame& frame, const MixtureLevel& level, const Matrix& distances, double common) {
    Matrix whiten = Matrix::Identity(distances.rows(), distances.rows());  // (I + common·aaᵗ)^(−1/2)
    if (frame.ones.size() > 0) {
      const Vector a = product(level.lift, frame.ones);
      const double growth = common * a.squaredNorm();
      whiten += (1 / std::sqrt(1 + growth) - 1) / a.squaredNorm() * product(a, a.transpose());
      log_constant = -std::log1p(growth) / 2;
    }
    const Matrix root = product(whiten, product(level.lift, frame.proper_root));
    const Spectrum spectrum = symmetric_eigen(product(root, root.transpose()));
    variances = spectrum.values.cwiseMax(0);
    directions = product(whiten, spectrum.vectors);
    squares = inner_product(directions, distances).array().square();
  }

  Vector pulls(double log_inverse_lambda) const { return 1 / (1 + variances.array() * std::exp(log_inverse_lambda)); }
  double log_normaliser(const Vector& pulls) const { return log_constant + pulls.array().log().sum() / 2; }
  Vector log_likelihoods(double log_inverse_lambda) const {
    const Vector pull = pulls(log_inverse_lambda);
    return log_normaliser(pull) - squares.transpose().lazyProduct(pull).array() / 2;
  }
};

/// Integrates over log w, log(ρ/κ) and log(1/λ), in that order from the outside.
class NodeBuilder {
 public:
  NodeBuilder(const MixtureFrame& frame, const Neighbourhood& near)
      : frame_(frame), prior_(*frame.prior), accuracy_(near.accuracy) {
    const Matrix centred = near.probes.colwise() - prior_.centre;
    residuals_ = frame.residual.map.times(centred).transpose();
    squares_ = residuals_.array().square();
    proper_ = inner_product(frame.basis.rightCols(frame.proper_rank()), frame.forward.times(centred));
    const double reach = squares_.rowwise().sum().maxCoeff() + proper_.squaredNorm() + frame.d.sum() +
                         frame.proper_root.squaredNorm() + prior_.common_variance * frame.ones.squaredNorm();
    low_ = std::log(frame.d.minCoeff() / 20);
    high_ = std::log(20 * reach);
    // With proper directions a few probes cannot vouch for a thinned rule, so full accuracy keeps every node that
    // counts.
    if (accuracy_ == 0 && frame.proper_rank() == 0) accuracy_ = 1e-13;
    if (prior_.beta_df && prior_.proper.cols() > 0) {
      lambdas_ =
          prior_rule([&](double u) { return log_gamma_weight(*prior_.beta_df, u); }, gamma_core(*prior_.beta_df, {}));
      for (LogNode& node : lambdas_) node.at = -node.at;
    }
    if (frame.ones.size() > 0 && prior_.common_density) {
      std::vector<double> breaks;
      add_log_breaks(breaks, *prior_.common_density, 0);
      const double low = low_ - std::log(frame.ones.squaredNorm());
      // With a t first stage the nodes are values of ρ/κ, whose density is smoother than ρ's.
      const auto log_density = [&](double u) {
        return prior_.stage_df ? log_stage_mixture(std::nullopt, u) : prior_.common_density->log(std::exp(u)) + u;
      };
      commons_ = prior_rule(log_density, core_around(low, high_, 2, breaks));
    }
  }

  std::vector<MixtureLevel> levels() const {
    std::vector<double> breaks;
    if (!prior_.stage_df) add_log_breaks(breaks, prior_.variance, 0);
    const auto integrand = [this](double u) { return log_marginals(u); };
    const std::vector<LogNode> full = adaptive_rule(integrand, core_around(low_, high_, 3, breaks));
    const Vector totals = log_integrals(full);
    const double least = frame_.d.minCoeff(), most = frame_.d.maxCoeff();
    std::vector<MixtureLevel> result;
    for (const LogNode& node : thinned(full, integrand, totals, {std::sqrt(least * most), least, most}, accuracy_)) {
      Probed probed = probe(node.at);
      probed.level.log_weight += node.log_weight;
      if (frame_.proper_rank() == 0) {
        probed.level.log_weight += common_nodes(node.at).front().log_weight;
      } else {
        add_sub_nodes(node.at, probed,
                      totals - probed.log_likelihoods - Vector::Constant(totals.size(), node.log_weight));
        if (probed.level.sub_nodes.empty()) continue;
      }
      result.push_back(std::move(probed.level));
    }
    return result;
  }

 private:
  struct Probed {
    MixtureLevel level;
    Vector log_likelihoods;  // less the proper directions' part
    Matrix distances;        // b
  };

  Core gamma_core(double df, std::vector<double> breaks) const {
    return core_around(std::max(low_ - high_, -2 - 1400 / df), std::log(20 + 200 / df), 10 / std::sqrt(df + 16),
                       std::move(breaks));
  }

  /// log ∫ Gamma(κ) · (density of log v at wκ) · (density of log ρ at κ·ρ/κ) dκ, with the factors that are given.
  double log_stage_mixture(std::optional<double> log_w, std::optional<double> log_common) const {
    std::vector<double> breaks;
    if (log_w) add_log_breaks(breaks, prior_.variance, -*log_w);
    if (log_common) add_log_breaks(breaks, *prior_.common_density, -*log_common);
    const auto integrand = [&](double u) {
      const auto term = [u](const ScaleDensity& density, double at) { return density.log(std::exp(at + u)) + at + u; };
      return Vector::Constant(1, log_gamma_weight(*prior_.stage_df, u) + (log_w ? term(prior_.variance, *log_w) : 0) +
                                     (log_common ? term(*prior_.common_density, *log_common) : 0));
    };
    const double low = -4 - std::max({0.0, log_w.value_or(0) - low_, log_common.value_or(0) - low_});
    const double log_mass =
        log_integrals(adaptive_rule(integrand, core_around(low, 4, std::max(4.0, -low / 4), breaks)))[0];
    return log_mass > -1e299 ? log_mass : -kInfinity;
  }

  /// The joint prior of log w and log(ρ/κ), as a rule over the second.
  std::vector<LogNode> common_nodes(double log_w) const {
    const auto log_variance = [&](double u) { return prior_.variance.log(std::exp(u)) + u; };
    if (!prior_.stage_df) {
      std::vector<LogNode> nodes =
          commons_.empty() ? std::vector<LogNode>{{std::log(prior_.common_variance), 0, {}}} : commons_;
      for (LogNode& node : nodes) node.log_weight += log_variance(log_w);
      return nodes;
    }
    if (frame_.ones.size() == 0) return {{0, log_stage_mixture(log_w, std::nullopt), {}}};
    if (prior_.common_density) {
      std::vector<LogNode> nodes = commons_;
      for (LogNode& node : nodes) node.log_weight += log_stage_mixture(log_w, node.at) - node.log_values[0];
      return nodes;
    }
    std::vector<double> breaks;
    add_log_breaks(breaks, prior_.variance, -log_w);
    std::vector<LogNode> nodes =
        prior_rule([&](double u) { return log_gamma_weight(*prior_.stage_df, u) + log_variance(log_w + u); },
                   gamma_core(*prior_.stage_df, breaks));
    for (LogNode& node : nodes) node.at = std::log(prior_.common_variance) - node.at;
    return nodes;
  }

  Probed probe(double log_w) const {
    const Index m = frame_.proper_rank();
    MixtureLevel level{std::exp(log_w)};
    level.precision = 1 / (frame_.d.array() + level.w);
    const Vector root = level.precision.cwiseSqrt();
    const auto [q, r] = thin_qr(root.asDiagonal() * frame_.basis);
    level.v = root.asDiagonal() * q;
    level.lift = r.bottomRightCorner(m, m);
    level.log_weight = root.array().log().sum() - Vector(r.diagonal()).head(frame_.rank() - m).array().log().sum();
    const Matrix fits = product(residuals_, level.v);
    Vector log_likelihoods = product(squares_, level.precision);
    for (Index a = 0; a < fits.cols(); ++a) log_likelihoods -= fits.col(a).cwiseAbs2();
    log_likelihoods = level.log_weight - log_likelihoods.array() / 2;
    Matrix distances = m > 0 ? Matrix(fits.rightCols(m).transpose() + product(level.lift, proper_)) : Matrix();
    return {std::move(level), std::move(log_likelihoods), std::move(distances)};
  }

  static std::vector<LogNode> with_values(std::vector<LogNode> rule, const std::function<Vector(double)>& log_values) {
    for (LogNode& node : rule) node.log_values = log_values(node.at);
    return rule;
  }

  std::vector<LogNode> lambda_rule(const ProperStage& stage) const {
    return with_values(lambdas_, [&](double u) { return stage.log_likelihoods(u); });
  }

  std::function<Vector(double)> common_integrand(const Probed& probed) const {
    return [this, &probed](double u) {
      return log_integrals(lambda_rule({frame_, probed.level, probed.distances, std::exp(u)}));
    };
  }

  /// The joint density of log w and each probe.
  Vector log_marginals(double log_w) const {
    const Probed probed = probe(log_w);
    const std::vector<LogNode> commons = common_nodes(log_w);
    if (commons.empty()) return Vector::Constant(residuals_.rows(), -kInfinity);
    if (frame_.proper_rank() == 0) return probed.log_likelihoods.array() + commons.front().log_weight;
    return probed.log_likelihoods + log_integrals(with_values(commons, common_integrand(probed)));
  }

  /// `totals` is each probe's whole marginal, on the scale of this level's sub-nodes.
  void add_sub_nodes(double log_w, Probed& probed, const Vector& totals) const {
    const auto integrand = common_integrand(probed);
    const double scale = frame_.ones.size() > 0 ? 1 / product(probed.level.lift, frame_.ones).squaredNorm() : 1;
    for (const LogNode& common :
         thinned(with_values(common_nodes(log_w), integrand), integrand, totals, {scale}, accuracy_)) {
      const ProperStage stage(frame_, probed.level, probed.distances, std::exp(common.at));
      const double most = std::max(stage.variances.maxCoeff(), 1e-200),
                   least = std::max(stage.variances.minCoeff(), 1e-12 * most);
      const auto likelihoods = [&](double u) { return stage.log_likelihoods(u); };
      for (const LogNode& node : thinned(lambda_rule(stage), likelihoods, totals.array() - common.log_weight,
                                         {1 / most, 1 / least}, accuracy_)) {
        const Vector pulls = stage.pulls(node.at);
        probed.level.sub_nodes.push_back(
            {common.log_weight + node.log_weight + stage.log_normaliser(pulls),
             product(stage.directions * pulls.asDiagonal(), stage.directions.transpose())});
      }
    }
  }

  const MixtureFrame& frame_;
  const MixturePrior& prior_;
  double accuracy_;
  Matrix residuals_, squares_;  // a probe in each row
  Matrix proper_;               // a probe in each column
  double low_, high_;           // the scales of w that the data can tell apart, as logs
  std::vector<LogNode> lambdas_{{0, 0, {}}}, commons_;
};

}  // namespace

MixtureFrame::MixtureFrame(std::shared_ptr<const MixturePrior> mixture, const Operator& covariance)
    : prior(std::move(mixture)) {
  const Index length = covariance.size(), flats = prior->flat.cols(), rank = flats + prior->proper.cols();
  const Operator whiten = prior->spread.root().inverse();
  const Operator base = covariance + prior->excess;
  const auto ratio = base.ratio_to(prior->spread);
  auto [values, vectors] =
      (ratio ? Operator::identity(length, *ratio) : whiten * base * whiten.transposed()).definite_eigenbasis();
  d = std::move(values);
  forward = vectors.transposed() * whiten;
  // In the first form its products with T cancel.
  back = base.same_as(covariance) ? prior->spread.root() * vectors * Operator::diagonal(d)
                                  : covariance * forward.transposed();

  Matrix directions(length, rank + 1);
  directions.leftCols(flats) = prior->flat;
  directions.middleCols(flats, rank - flats) = prior->proper;
  directions.col(rank).setOnes();
  const auto [q, r] = thin_qr(forward.times(directions));
  const auto leaves = [size = r.col(rank).norm()](double part) { return part > 1e-10 * size; };
  const bool common = prior->has_common_variance() && leaves(r.col(rank).tail(rank + 1 - flats).norm());
  const Index m = rank - flats + (common && leaves(r(rank, rank)) ? 1 : 0);
  basis = q.leftCols(flats + m);
  proper_root = r.block(flats, flats, m, rank - flats);
  if (common) ones = r.col(rank).segment(flats, m);
  residual = {Operator::identity(length).plus_low_rank(-basis, basis) * forward, prior->centre};
}

std::vector<MixtureLevel> mixture_levels(const MixtureFrame& frame, const Neighbourhood& near) {
  return NodeBuilder(frame, near).levels();
}

}  // namespace riskcurve
