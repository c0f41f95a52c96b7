#include "simulators/python/callbacks.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>

#include "core/estimators/shapes/black_box.hpp"
#include "core/numerics/dense.hpp"
#include "core/numerics/errors.hpp"

namespace riskcurve::python {
namespace {

namespace nb = nanobind;

/// The array owns its numbers, since the user's function may change or keep it.
nb::object to_numpy(std::unique_ptr<Matrix> matrix) {
  const std::array shape{static_cast<std::size_t>(matrix->rows()), static_cast<std::size_t>(matrix->cols())};
  double* data = matrix->data();
  const nb::capsule owner(matrix.release(), [](void* held) noexcept { delete static_cast<Matrix*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, double, nb::f_contig>(data, 2, shape.data(), owner));
}

/// Calls function(first, second), whose result has the shape of `out`. An empty `second` is None.
void call(nb::handle function, Matrix first, Matrix second, Block out, const std::atomic<bool>& stop) {
  if (stop) throw Interrupted();
  const nb::gil_scoped_acquire lock;
  const nb::object result =
      function(to_numpy(std::make_unique<Matrix>(std::move(first))),
               second.size() > 0 ? to_numpy(std::make_unique<Matrix>(std::move(second))) : nb::none());
  const auto values = nb::cast<nb::ndarray<const double, nb::ndim<2>, nb::f_contig>>(result);
  out = Eigen::Map<const Eigen::ArrayXXd>(values.data(), out.rows(), out.cols());
}

/// s, or each lane's sample covariance, as a row.
Matrix scale_of(const Model& model, const Observed& observed) {
  const Index lanes = observed.x.rows(), p = observed.x.cols();
  if (observed.s) return Eigen::Map<const Vector>(observed.s, lanes);
  Matrix covariances(observed.wishart.size() > 0 ? lanes : 0, p * p);
  for (Index lane = 0; lane < covariances.rows(); ++lane) {
    const Matrix factor = model.root().times(Matrix::NullaryExpr(
        p, p, [&](Index i, Index j) { return j <= i ? observed.wishart(lane, wishart_column(i, j)) : 0; }));
    covariances.row(lane) = (model.df() + 1) * product(factor, factor.transpose()).reshaped().transpose();
  }
  return covariances;
}

}  // namespace

void add_functions(Registry& registry, const nb::list& functions, const std::atomic<bool>& stop) {
  for (const nb::handle entry : functions) {
    const auto [name, version, function, is_loss, continuous] =
        nb::cast<std::tuple<std::string, std::string, nb::handle, bool, bool>>(entry);
    const auto make_loss = [function = function, &stop](Options&, const ModelPtr&) {
      const auto score = [function, &stop](const Block& estimate, const Block& theta, double* out, Scratch) {
        call(function, estimate, theta, {out, estimate.rows(), 1}, stop);
      };
      return Loss{.function = score, .costly_calls = true};
    };
    const auto make_rule = [function = function, continuous = continuous, &stop](Options&, const ModelPtr& model) {
      const auto rule = [function, model, &stop](const Observed& observed, Block estimate, Scratch) {
        call(function, observed.x, scale_of(*model, observed), estimate, stop);
      };
      return black_box_estimator(model, rule, {.continuous = continuous, .costly_calls = true});
    };
    if (is_loss) registry.add(LossKind{name, "a Python function", {}, "", make_loss, version});
    if (!is_loss) registry.add(EstimatorKind{name, "a Python function", {}, "", make_rule, version});
  }
}

}  // namespace riskcurve::python
