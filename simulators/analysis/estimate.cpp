#include "simulators/analysis/estimate.hpp"

#include <fmt/format.h>

#include "core/numerics/errors.hpp"
#include "simulators/study/parallel.hpp"

namespace riskcurve {
namespace {

constexpr double kMaxItems = 5e7;

/// Applies one estimator, by the kernel that simulation uses.
class Applier {
 public:
  Applier(const BoundCell& cell, std::size_t index, bool whole, std::size_t unobserved)
      : cell_(cell),
        rule_(*cell.estimators[index].product),
        model_(rule_.model()),
        index_(static_cast<std::int32_t>(index)),
        unobserved_(unobserved),
        posterior_(rule_.traits().posterior_mean),
        unbiased_(rule_.traits().continuous && model_.scale() == Scale::known) {
    // With an estimated scale only these shapes have a SURE that is free of the true one.
    const bool scale_free = rule_.traits().continuous && (rule_.scalar_shape() || rule_.linear_shape());
    for (std::size_t l = 0; l < cell.losses.size(); ++l) {
      const Loss& loss = cell.losses[l].product;
      if (!loss.quadratic || !loss.form || !(unbiased_ || (scale_free && loss.invariant))) continue;
      losses_.push_back({static_cast<std::int32_t>(l), *loss.form, mle_risk(model_, *loss.form)});
      request_.metrics.push_back(loss.form->metric);
    }
    for (Index i = 0; i < model_.length() && unbiased_; ++i) {
      for (Index j = i; j < (whole ? model_.length() : i + 1); ++j) request_.entries.push_back({i, j});
    }
    if (!rule_.traits().local) kernel_ = rule_.kernel(request_);
  }

  void apply(const Observations& data, Index first, Index count,
             const std::function<std::vector<Estimates::Item>&(Index)>& items_of_row) const {
    Arena arena;
    Scratch scratch(arena);
    const std::shared_ptr<const Kernel> kernel =
        kernel_ ? kernel_
                : rule_.kernel({request_.metrics, request_.entries, {data.x.middleRows(first, count).transpose(), 0}});
    KernelOutput out(request_, padded(count), model_.length(), scratch);
    kernel->apply(data.block(first, count, scratch), out, scratch);
    for (Index lane = 0; lane < count; ++lane)
      describe(data.x.row(first + lane).transpose(), out, lane, first + lane, items_of_row(first + lane));
  }

 private:
  struct QuadraticLoss {
    std::int32_t index;
    QuadraticForm form;
    double mle_risk;
  };

  void describe(const Vector& x, const KernelOutput& out, Index lane, Index row,
                std::vector<Estimates::Item>& items) const {
    const auto add = [&](Quantity quantity, double value, Index i = -1, Index j = -1, std::int32_t loss = -1) {
      if (std::isfinite(value))
        items.push_back({quantity, static_cast<std::int32_t>(row), index_, loss, static_cast<std::int32_t>(i),
                         static_cast<std::int32_t>(j), value});
    };
    const auto add_all = [&](Quantity quantity, const Vector& values) {
      for (Index i = 0; i < values.size(); ++i) add(quantity, values[i], i);
    };
    items.reserve(4 * x.size() + 2 * out.entries.cols());
    const Vector shift = out.shift.row(lane).transpose();
    Vector centres = x - shift;
    if (!centres.allFinite())
      throw RunError(fmt::format("the rule `{}` gives NaN or an overflow for observation {}",
                                 cell_.estimators[index_].name, row + 1));
    const Fit fit = rule_.fit(x, centres);
    const auto extended = [&](const Vector& observed, const Vector& unobserved) {
      Vector all = Vector::Constant(x.size() + static_cast<Index>(unobserved_), kNaN);
      all.head(observed.size()) = observed;
      if (unobserved.size() == static_cast<Index>(unobserved_)) all.tail(unobserved.size()) = unobserved;
      return all;
    };
    centres = extended(centres, fit.predictions);
    const Vector mse = extended(fit.mse, fit.prediction_mse);
    Vector variances = mse;
    for (Index e = 0; e < out.entries.cols() && posterior_; ++e) {
      const auto [i, j] = request_.entries[e];
      if (i == j) variances[i] = std::max(0.0, model_.covariance()(i, i) - out.entries(lane, e));
    }
    add_all(Quantity::estimate, centres);
    add_all(Quantity::lower, centres - kIntervalWidth * variances.cwiseSqrt());
    add_all(Quantity::upper, centres + kIntervalWidth * variances.cwiseSqrt());
    add_all(Quantity::mse, mse);
    for (Index e = 0; e < out.entries.cols() && posterior_; ++e) {
      const auto [i, j] = request_.entries[e];
      add(Quantity::posterior_covariance, model_.covariance()(i, j) - out.entries(lane, e), i, j);
    }
    for (Index e = 0; e < out.entries.cols(); ++e) {
      const auto [i, j] = request_.entries[e];
      add(Quantity::unbiased_mse, model_.covariance()(i, j) - 2 * out.entries(lane, e) + shift[i] * shift[j], i, j);
    }
    for (Index m = 0; const auto& [index, form, mle] : losses_) {
      const double reduction = out.traces(lane, m++);
      if (posterior_) add(Quantity::posterior_loss, mle - reduction, -1, -1, index);
      add(Quantity::sure, mle - 2 * reduction + shift.dot(form.metric * shift), -1, -1, index);
    }
    add(Quantity::prior_variance, fit.prior_variance.value_or(kNaN));
    add_all(Quantity::coefficient, fit.coefficients);
  }

  const BoundCell& cell_;
  const Estimator& rule_;
  const Model& model_;
  std::int32_t index_;
  std::size_t unobserved_;
  bool posterior_, unbiased_;
  KernelRequest request_;
  std::vector<QuadraticLoss> losses_;
  std::shared_ptr<const Kernel> kernel_;
};

Estimates estimate_cell(const Study& study, std::size_t cell, const Data& data, Matrices matrices) {
  Estimates result{study.bind(cell, implied_dimension(study, data)), study.sweep().labels(cell)};
  const Observations observations(*result.cell.model.product, data);
  const Index rows = observations.x.rows(), length = observations.x.cols();
  result.labels = observations.labels;
  result.labels.resize(length);
  result.labels = concatenated(result.labels, data.unobserved_names);
  const bool whole = matrices == Matrices::whole || (matrices == Matrices::by_size && length <= kMostForWholeMatrices);
  const std::size_t rules = result.cell.estimators.size();
  const Index each = length * (whole ? length + 4 : 5);
  if (const double items =
          static_cast<double>(each) * static_cast<double>(rows) * static_cast<double>(rules * study.sweep().cells());
      items > kMaxItems) {
    throw InputError(fmt::format("{}: would give {:.2g} rows, and the limit is {:.2g}; split the data{}", data.name,
                                 items, kMaxItems, whole ? ", or use --matrices diagonal" : ""));
  }
  result.parts.resize(rows * rules);
  const Index group = std::clamp<Index>((Index{1} << 22) / each, 1, 64);
  for_each_index(rules, [&](std::size_t rule) {
    const Applier applier(result.cell, rule, whole, data.unobserved_names.size());
    for_each_index((rows + group - 1) / group, [&](std::size_t g) {
      const Index first = static_cast<Index>(g) * group;
      applier.apply(
          observations, first,
          std::min(group, rows - first), [&](Index row) -> auto& { return result.parts[row * rules + rule]; });
    });
  });
  return result;
}

}  // namespace

std::vector<Estimates::Item> Estimates::items() const {
  std::vector<Item> all;
  for (const std::vector<Item>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

Matrices matrices_named(const std::string& name) {
  const Value value{Value::Type::scalar, name};
  return static_cast<Matrices>(Setting{value, "matrices"}.choice({"auto", "whole", "diagonal"}));
}

std::vector<Estimates> estimate(const Study& study, const Data& data, Matrices matrices) {
  std::vector<Estimates> cells(study.sweep().cells());
  for_each_index(cells.size(), [&](std::size_t cell) { cells[cell] = estimate_cell(study, cell, data, matrices); });
  return cells;
}

}  // namespace riskcurve
