#include "simulators/analysis/optimise.hpp"

#include <nlopt.h>

namespace riskcurve {
namespace {

/// NLopt sees variables in units of the start's length, and values in units of `size`.
class Search {
 public:
  Search(const BatchFunction& function, const Vector& start, double bound, double size)
      : function_(function),
        unit_(std::max(start.norm(), 1.0)),
        bound_(bound),
        size_(size),
        best_{start.cwiseMax(-bound).cwiseMin(bound)} {}

  Minimum run(nlopt_algorithm algorithm, int most_evaluations, double step, double tolerance) {
    const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> owner(nlopt_create(algorithm, best_.at.size()),
                                                                  nlopt_destroy);
    optimiser_ = owner.get();
    nlopt_set_min_objective(optimiser_, objective, this);
    nlopt_set_lower_bounds1(optimiser_, -bound_ / unit_);
    nlopt_set_upper_bounds1(optimiser_, bound_ / unit_);
    nlopt_set_initial_step1(optimiser_, std::min(step, bound_ / unit_ / 2));
    nlopt_set_xtol_abs1(optimiser_, tolerance);
    nlopt_set_ftol_rel(optimiser_, 1e-7);
    nlopt_set_ftol_abs(optimiser_, 1e-10);
    nlopt_set_vector_storage(optimiser_, 10);
    nlopt_set_maxeval(optimiser_, most_evaluations);
    Vector at = best_.at / unit_;
    double value = 0;
    const nlopt_result result = nlopt_optimize(optimiser_, at.data(), &value);
    if (failure_) std::rethrow_exception(failure_);  // NLopt would have lost it
    best_.converged = !met_nan_ && result != NLOPT_MAXEVAL_REACHED && (result > 0 || result == NLOPT_ROUNDOFF_LIMITED);
    return best_;
  }

 private:
  static double objective(unsigned count, const double* at, double* gradient, void* self) {
    auto& search = *static_cast<Search*>(self);
    try {
      return search.evaluate(Eigen::Map<const Vector>(at, count), gradient);
    } catch (...) {
      search.failure_ = std::current_exception();
      nlopt_force_stop(search.optimiser_);
      return 0;
    }
  }

  double evaluate(const Vector& scaled, double* gradient) {
    constexpr double kStep = 1e-4;
    const Index n = scaled.size();
    Matrix points = (unit_ * scaled).transpose().replicate(gradient ? 1 + 2 * n : 1, 1);
    for (Index i = 0; i < n && gradient; ++i) {
      points(1 + 2 * i, i) += unit_ * kStep;
      points(2 + 2 * i, i) -= unit_ * kStep;
    }
    const Vector values = function_(points);
    if (!values.allFinite()) {
      met_nan_ = true;
      nlopt_force_stop(optimiser_);
    }
    for (Index i = 0; i < n && gradient; ++i)
      gradient[i] = (values[1 + 2 * i] - values[2 + 2 * i]) / (2 * kStep * size_);
    if (values[0] < best_.value) best_ = {points.row(0).transpose(), values[0]};
    return values[0] / size_;
  }

  const BatchFunction& function_;
  double unit_, bound_, size_;
  Minimum best_;
  nlopt_opt optimiser_ = nullptr;
  std::exception_ptr failure_;
  bool met_nan_ = false;
};

}  // namespace

Minimum descend(const BatchFunction& function, const Vector& start, double bound, double size) {
  Search search(function, start, bound, size);
  const Minimum smooth = search.run(NLOPT_LD_LBFGS, 1000, 0.1, 1e-7);
  return smooth.converged ? smooth
                          : search.run(NLOPT_LN_SBPLX, 2000 + 400 * static_cast<int>(start.size()), 0.02, 1e-4);
}

Minimum descend_roughly(const BatchFunction& function, const Vector& start, double bound, double size) {
  return Search(function, start, bound, size).run(NLOPT_LN_BOBYQA, 40 * static_cast<int>(start.size()), 0.15, 1e-3);
}

}  // namespace riskcurve
