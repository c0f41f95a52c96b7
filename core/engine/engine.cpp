#include "core/engine/engine.hpp"

#include <fmt/format.h>

#include <bit>

#include "core/engine/summary.hpp"
#include "core/engine/tile_runner.hpp"
#include "core/numerics/pack.hpp"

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
  constexpr Index kBudget = Index{1} << 24;  // doubles
  const Index length = problem.model->length();
  Index per_point = 1;
  for (const Job& job : jobs) {
    per_point += job.columns * kPlainBatches * 4;
    if (job.route >= RouteKind::columns) per_point += length * (job.estimator().traits().local ? 2000 : 1);
    if (job.route == RouteKind::coordinates) per_point += 7 * length;
    if (job.route == RouteKind::ray && problem.theta.is_list()) per_point += 2 * length;
  }
  return std::clamp<Index>(kBudget / per_point, 1, 512);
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

/// The rows of one point. Under a tolerance each is kept as it stood when it first met it.
class PointRows {
 public:
  PointRows(const Tile& tile, Index point, std::size_t cell, const std::vector<Fingerprint>& job_keys) : tile_(tile) {
    const ThetaSet& theta = tile.theta();
    const Index index = tile.first + point;
    const Fingerprint where =
        theta.is_list() ? Fingerprint().add(bytes_of(theta.listed.col(index))) : Fingerprint().add(theta.norms[index]);
    for (std::size_t j = 0; j < tile.jobs.size(); ++j)
      units_.push_back({&tile.jobs[j], point, Fingerprint(job_keys[j]).add(where)});
    for (std::size_t j = 0; j < tile.jobs.size(); ++j) {
      const Job& job = tile.jobs[j];
      const std::optional<std::size_t> baseline = baseline_of(job);
      for (Index c = 0; c < job.components(); ++c) {
        Row row{{},
                cell,
                index,
                theta.norms[index],
                job.pair->rule,
                job.pair->loss,
                Measure::risk,
                method_label(tile.problem.settings.method, job.route)};
        if (!job.entries.empty()) row.loss += fmt::format("[{},{}]", job.entries[c].i + 1, job.entries[c].j + 1);
        const std::size_t first = c * job.measures.size();
        for (std::size_t m = 0; m < job.measures.size(); ++m) {
          row.measure = job.measures[m];
          rows_.push_back({row, {j, first + m}});
        }
        row.measure = Measure::difference;
        if (baseline) rows_.push_back({row, {j, first}, Source{*baseline, c * tile.jobs[*baseline].measures.size()}});
      }
    }
  }

  /// The units that an unsettled row needs.
  void collect_open(std::vector<Unit*>& open) {
    const std::vector<bool> needed = needed_units();
    for (std::size_t j = 0; j < units_.size(); ++j) {
      if (needed[j] && units_[j].job->needs_work()) open.push_back(&units_[j]);
    }
  }

  void update() {
    const RunSettings& settings = tile_.problem.settings;
    const std::vector<bool> needed = needed_units();
    std::vector<std::vector<Estimate>> estimates(units_.size());
    for (std::size_t j = 0; j < units_.size(); ++j) {
      if (needed[j]) estimates[j] = summarise(*units_[j].job, settings.method, units_[j].stretches);
    }
    for (Pending& pending : rows_) {
      if (pending.settled) continue;
      const Estimate& own = estimates[pending.own.job][pending.own.estimate];
      Estimate& estimate = pending.row;
      if (const auto& other = pending.baseline) {
        estimate =
            paired_difference(own, estimates[other->job][other->estimate],
                              std::max(tile_.jobs[pending.own.job].resolution, tile_.jobs[other->job].resolution));
      } else {
        estimate = own;
      }
      pending.settled = !settings.tolerance || pending.row.se <= *settings.tolerance;
    }
  }

  void move_into(std::vector<Row>& rows) {
    for (Pending& pending : rows_) rows.push_back(std::move(pending.row));
  }

 private:
  struct Source {
    std::size_t job, estimate;
  };
  struct Pending {
    Row row;
    Source own;
    std::optional<Source> baseline;
    bool settled = false;
  };

  /// Estimators are set against an estimator, and predictors against a predictor.
  std::optional<std::size_t> baseline_of(const Job& job) const {
    const auto& names = tile_.problem.settings.baselines;
    for (std::size_t j = 0; j < tile_.jobs.size() && job.part == Part::losses; ++j) {
      const Pair& other = *tile_.jobs[j].pair;
      if (tile_.jobs[j].part == Part::losses && &other != job.pair && other.loss == job.pair->loss &&
          other.is_predictor == job.pair->is_predictor && std::ranges::count(names, other.rule) > 0) {
        return j;
      }
    }
    return std::nullopt;
  }

  std::vector<bool> needed_units() const {
    std::vector<bool> needed(units_.size());
    for (const Pending& pending : rows_) {
      if (pending.settled) continue;
      needed[pending.own.job] = true;
      if (pending.baseline) needed[pending.baseline->job] = true;
    }
    return needed;
  }

  const Tile& tile_;
  std::vector<Unit> units_;
  std::vector<Pending> rows_;
};

void simulate_tile(const Tile& tile, std::size_t cell, const std::vector<Fingerprint>& job_keys,
                   const RunControl& control, std::vector<Row>& rows) {
  const RunSettings& settings = tile.problem.settings;
  const Shard& shard = control.shard;
  // A count that depends on the result cannot be split, so then the shards take whole points.
  const bool by_points = settings.tolerance || settings.method == Method::exact;
  const auto is_mine = [&](Index item, Index items) {
    return (static_cast<Index>(cell) * items + item) % shard.count == shard.index;
  };
  std::vector<PointRows> points;
  points.reserve(tile.size);
  for (Index i = 0; i < tile.size; ++i) {
    if (!by_points || is_mine(tile.first + i, tile.theta().size())) points.emplace_back(tile, i, cell, job_keys);
  }

  TileRunner runner(tile, control);
  double share = static_cast<double>(tile.size) / static_cast<double>(tile.theta().size());
  for (Stretch stretch = first_stretch(settings);; stretch = {stretch.batches, stretch.end, 2 * stretch.end}) {
    std::vector<Unit*> open;
    for (PointRows& point : points) point.collect_open(open);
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
    for (PointRows& point : points) point.update();
    if (last) break;
  }
  for (PointRows& point : points) {
    if (shard.count == 1) point.move_into(rows);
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
