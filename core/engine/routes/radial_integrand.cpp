#include "core/engine/routes/radial_integrand.hpp"

#include "core/engine/routes/line.hpp"
#include "core/engine/routes/record.hpp"
#include "core/numerics/pack.hpp"

namespace riskcurve {

/// The rule in each lane. x's residual is (y, √w) in whitened units.
struct RadialIntegrand::Shrunk {
  const double *y, *w, *distance, *factor, *slope;
};

RadialIntegrand::RadialIntegrand(const Tile& tile, Jobs jobs)
    : jobs_(std::move(jobs)),
      shape_(*jobs_.front()->estimator().scalar_shape()),
      law_(tile.model().scale_law(shape_.k)),
      distances_(tile.size) {
  const Operator& sigma = tile.model().covariance();
  if (const auto& prior = tile.theta().prior_covariance) precision_ = 1 / (1 + prior->trace() / sigma.trace());
  const Operator residual_covariance = shape_.shrink * sigma;
  for (const Job* job : jobs_) {
    needs_slope_ = needs_slope_ || job->slots.needs_reduction();
    auto& components = components_.emplace_back();
    const auto add = [&](double residual, double whole) {
      components.push_back({residual, whole - residual, std::vector<double>(tile.size)});
    };
    if (const auto& form = job->loss().form)
      add(form->metric.trace_with(residual_covariance), form->metric.trace_with(sigma));
    for (const auto [i, j] : job->entries) add(residual_covariance(i, j), sigma(i, j));
  }
  for_each_line(tile, jobs_.front()->estimator(), [&](const Line& line) {
    for (const auto [point, t] : line.points) distances_[point] = std::max(0.0, line.distance(t));
    for (std::size_t j = 0; j < jobs_.size(); ++j) {
      const Job& job = *jobs_[j];
      const auto& form = job.loss().form;
      const Parabola length = form ? Parabola::squared_length(line.direction, form->metric) : Parabola();
      for (Index c = 0; c < job.components(); ++c) {
        Component& component = components_[j][c];
        for (const auto [point, t] : line.points) {
          const double squared =
              form ? length(t) : line.direction.at(job.entries[c].i, t) * line.direction.at(job.entries[c].j, t);
          const bool any_direction = distances_[point] < 1e-16 || shape_.k == 1 || (form && form->b > 0);
          component.along[point] =
              any_direction ? component.residual_trace / static_cast<double>(shape_.k) : squared / distances_[point];
        }
      }
    }
  });
}

void RadialIntegrand::add(const RadialLanes& lanes, Index point, const Sink& sink, Scratch scratch) const {
  const Index n = padded(lanes.count);
  const double *y = lanes.along, *w = lanes.across;
  if (precision_ != 1) {
    double *wide_y = scratch.lanes(n), *wide_w = scratch.lanes(n);
    fill(wide_y, n, [y, factor = 1 / std::sqrt(precision_)](Index i) { return factor * load(y + i); });
    fill(wide_w, n, [w, factor = 1 / precision_](Index i) { return factor * load(w + i); });
    y = wide_y;
    w = wide_w;
  }
  double *distance = scratch.lanes(n), *factor = scratch.lanes(n), *slope = scratch.lanes(n);
  fill(distance, n, [y, w](Index i) { return load(y + i) * load(y + i) + load(w + i); });
  if (lanes.scale) fill(distance, n, [distance, v = lanes.scale](Index i) { return load(distance + i) / load(v + i); });
  shape_.profile.factor->evaluate(distance, n, factor, needs_slope_ ? slope : nullptr, scratch);

  for (std::size_t j = 0; j < jobs_.size(); ++j) {
    const Job& job = *jobs_[j];
    Sum* sums = sink.at(&job, point);
    if (!sums) continue;
    if (job.part == Part::bias) {  // the bias is −E[gy] along θ's residual
      Scratch temporary = scratch;
      double* shift = temporary.lanes(n);
      fill(shift, n, [=](Index i) { return load(factor + i) * load(y + i); });
      record_values(shift, lanes.weight, lanes.count, sums[0]);
      for (Index c = 0; c < job.components(); ++c) sums[1 + c].shift = components_[j][c].along[point];
      continue;
    }
    for (Index c = 0; c < job.components(); ++c)
      add_component(lanes, {y, w, distance, factor, slope}, job, c, components_[j][c], point, sums, scratch);
  }
}

void RadialIntegrand::add_component(const RadialLanes& lanes, const Shrunk& shrunk, const Job& job, Index c,
                                    const Component& component, Index point, Sum* sums, Scratch scratch) const {
  const Index n = padded(lanes.count);
  const auto k = static_cast<double>(shape_.k), rank = static_cast<double>(shape_.target.rank());
  const double b = job.loss().form ? job.loss().form->b : 0, precision = precision_, root = std::sqrt(precision);
  const double n1 = component.along[point], n2 = k > 1 ? (component.residual_trace - n1) / (k - 1) : 0;
  // A normal error of total variance t over d axes adds (d/2)·u_b(2t/d) to T, and damps the rest of its axes' error.
  const auto noise = [b](double trace, double axes) {
    return axes > 0 ? axes / 2 * compressed(b, 2 * trace / axes) : 0;
  };
  const double damping = 1 / (1 + 2 * b * n1 * (1 - precision)), on_target = noise(component.target_trace, rank);
  const double constant = noise((1 - precision) * component.residual_trace, k) + on_target;
  const double *z = lanes.z, *y = shrunk.y, *w = shrunk.w, *g = shrunk.factor;
  const auto error_at = [=, m1 = n1 * damping, m2 = n2 * damping](Index i, Pack factor) {
    const Pack along = root * load(z + i) - factor * load(y + i), across = precision - factor;
    return m1 * along * along + m2 * across * (across * load(w + i)) + constant;
  };

  double *error = scratch.lanes(n), *mle = scratch.lanes(n);
  const RadialGain* gain = job.pair->scoring.gain.get();
  if (job.slots.mle >= 0 || gain) fill(mle, n, [=](Index i) { return error_at(i, Pack{}); });
  if (gain) {
    double* noise_square = scratch.lanes(n);
    fill(noise_square, n, [=](Index i) { return load(z + i) * load(z + i) + load(w + i); });

    gain->add({n, shrunk.distance, noise_square, nullptr, distances_[point]}, mle, 1, error, scratch);
  } else {
    fill(error, n, [=](Index i) { return error_at(i, load(g + i)); });
  }
  if (law_.j > 0) {  // estimating the projection inflates the error along the target by 1 + g²S/d
    fill(error, n, [&](Index i) {
      const Pack trace =
          component.target_trace * (1 + load(g + i) * (load(g + i) * load(shrunk.distance + i)) / law_.d);
      return load(error + i) - on_target + (b == 0 ? trace : rank / (2 * b) * logarithm_one_plus(2 * b / rank * trace));
    });
  }
  double *moved = scratch.lanes(n), *reduction = scratch.lanes(n);
  if (job.slots.needs_reduction()) {
    fill(moved, n, [=](Index i) { return n1 * load(y + i) * load(y + i) + n2 * load(w + i); });
    scalar_reduction({n, shrunk.distance, g, shrunk.slope}, law_, shape_.k, component.residual_trace, moved, reduction);
    fill(moved, n, [=](Index i) { return load(g + i) * (load(g + i) * load(moved + i)); });
  }
  record_lanes(job, c,
               {.count = lanes.count,
                .error = error,
                .mle = mle,
                .moved = moved,
                .reduction = reduction,
                .weight = lanes.weight},
               sums);
}

}  // namespace riskcurve
