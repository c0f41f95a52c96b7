#include "core/engine/engine.hpp"

#include <fmt/format.h>

#include <bit>

#include "core/engine/point_rows.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/panels.hpp"

namespace riskcurve {
namespace {

constexpr Index kScrambles = 32, kPlainBatches = 64, kLeastPerScramble = 128, kFirstOfDoubling = 8192;

Stretch first_stretch(const RunSettings& settings) {
  const Index wanted =
      settings.tolerance ? std::min(kFirstOfDoubling, settings.max_replications) : settings.replications;
  if (settings.method == Method::plain) return {std::min(kPlainBatches, wanted), 0, wanted};
  const auto each =
      std::bit_ceil(static_cast<std::uint64_t>(std::max(kLeastPerScramble, (wanted + kScrambles - 1) / kScrambles)));
  return {kScrambles, 0, kScrambles * static_cast<Index>(each)};
}

/// As many points as share their draws without holding much memory. No result depends on it.
Index tile_size(const Problem& problem, const std::vector<Job>& jobs) {
  const Index length = problem.model->length();
  // In doubles. A dense model holds several p × p arrays anyway, and its draws cost the most to repeat.
  const Index budget = std::max(Index{1} << 24, problem.model->covariance().is_diagonal() ? 0 : 8 * length * length);
  Index per_point = 1, most = 512;
  for (const Job& job : jobs) {
    per_point += job.columns * kPlainBatches * 4;
    // With a sum for every coordinate a point costs more than its draws, and it is better to stay in the cache.
    if (job.columns >= std::max<Index>(length, 32) && problem.model->covariance().is_diagonal()) most = 16;
    if (job.route >= RouteKind::columns) per_point += length * (job.estimator().traits().local ? 2000 : 1);
    if (job.route == RouteKind::coordinates) per_point += 7 * length;
    if (job.route == RouteKind::ray && problem.theta.is_list()) per_point += 2 * length;
  }
  return std::clamp<Index>(budget / per_point, 1, most);
}

std::string_view bytes_of(const Eigen::Ref<const Vector>& vector) {
  return {reinterpret_cast<const char*>(vector.data()), vector.size() * sizeof(double)};
}

/// All that every unit of the problem depends on.
Fingerprint common_key(const Problem& problem) {
  const RunSettings& settings = problem.settings;
  Fingerprint key = problem.model_fingerprint;
  key.add(fmt::format("{} {} {}", kNumericsVersion, static_cast<int>(settings.method),
                      settings.method == Method::exact ? 0 : settings.seed));
  if (settings.tolerance) key.add(static_cast<double>(settings.max_replications));
  if (!problem.theta.is_list()) key.add(bytes_of(problem.theta.center)).add(bytes_of(problem.theta.direction));
  return key.add(problem.prior_fingerprint);
}

Fingerprint job_key(Fingerprint key, const Job& job) {
  const Slots& slots = job.slots;
  return key.add(job.pair->fingerprint)
      .add(fmt::format("{} {} {} {} {} {} {}", static_cast<int>(job.part), static_cast<int>(job.route), slots.sure,
                       slots.sure_bias, slots.posterior, slots.mle, slots.weight));
}

std::vector<Fingerprint> point_keys(std::vector<Fingerprint> keys, const ThetaSet& theta, Index point) {
  const Fingerprint where =
      theta.is_list() ? Fingerprint().add(bytes_of(theta.listed.col(point))) : Fingerprint().add(theta.norms[point]);
  for (Fingerprint& key : keys) key.add(where);
  return keys;
}

void simulate_tile(const Tile& tile, std::size_t cell, const std::vector<Fingerprint>& job_keys,
                   const RunControl& control, std::vector<Row>& rows) {
  const RunSettings& settings = tile.problem.settings;
  const Shard& shard = control.shard;
  // A count that depends on the result cannot be split, so then the shards take whole points.
  const bool by_points = settings.tolerance || settings.method == Method::exact;
  const auto is_mine = [&](Index item, Index items) {
    return (static_cast<Index>(cell) * items + item) % shard.count == shard.index;
  };
  std::vector<std::optional<PointRows>> points(tile.size);
  const auto for_each_point = [&](auto task) {
    for_each_task(
        tile.size, [&](Index i) { task(i, points[i]); }, tile.light_grain());
  };
  for_each_point([&](Index i, std::optional<PointRows>& point) {
    if (!by_points || is_mine(tile.first + i, tile.theta().size()))
      point.emplace(tile, i, cell, point_keys(job_keys, tile.theta(), tile.first + i));
  });
  TileRunner runner(tile, control);
  double share = static_cast<double>(tile.size) / static_cast<double>(tile.theta().size());
  for (Stretch stretch = first_stretch(settings);; stretch = {stretch.batches, stretch.end, 2 * stretch.end}) {
    std::vector<Unit*> open;
    for (auto& point : points) {
      if (point) point->collect_open(open);
    }
    const bool last = !settings.tolerance || settings.method == Method::exact || open.empty() ||
                      2 * stretch.end > settings.max_replications;
    // The doublings still to come are unknown, so progress is shown against the cap.
    const double now = last ? share
                            : share * static_cast<double>(stretch.end - stretch.first) /
                                  static_cast<double>(settings.max_replications - stretch.first);
    share -= now;
    if (settings.method == Method::exact) {
      runner.integrate(open, now);
    } else {
      runner.sample(
          open, stretch, [&](Index batch) { return by_points || is_mine(batch, stretch.batches); }, now);
    }
    if (shard.count > 1 && !by_points) return;
    for_each_point([](Index, std::optional<PointRows>& point) {
      if (point) point->update();
    });
    if (last) break;
  }
  for (auto& point : points) {
    if (point && shard.count == 1) point->move_into(rows);
  }
}

}  // namespace

std::vector<Row> simulate(const Problem& problem, const std::vector<Job>& jobs, std::size_t cell,
                          const RunControl& control) {
  const Fingerprint common = control.store ? common_key(problem) : Fingerprint();
  std::vector<Fingerprint> job_keys;
  job_keys.reserve(jobs.size());
  for (const Job& job : jobs) job_keys.push_back(job_key(common, job));
  std::vector<Row> rows;
  if (control.shard.count == 1) rows.reserve(rows_of_point(jobs) * problem.theta.size());
  const Index size = tile_size(problem, jobs);
  for (Index first = 0; first < problem.theta.size(); first += size) {
    simulate_tile({problem, jobs, first, std::min(size, problem.theta.size() - first)}, cell, job_keys, control, rows);
  }
  return rows;
}

std::vector<Row> simulate(const Problem& problem, std::size_t cell, const RunControl& control) {
  return simulate(problem, plan_jobs(problem), cell, control);
}

std::string cpu_level() { return kPackSize == 8 ? "AVX-512" : (kPackSize == 4 ? "AVX2" : "baseline"); }

}  // namespace riskcurve
