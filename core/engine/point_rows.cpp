#include "core/engine/point_rows.hpp"

#include <fmt/compile.h>

#include "core/engine/summary.hpp"

namespace riskcurve {

PointRows::PointRows(const Tile& tile, Index point, std::size_t cell, const std::vector<Fingerprint>& keys)
    : tile_(tile) {
  const Index index = tile.first + point;
  rows_.reserve(rows_of_point(tile.jobs));
  units_.reserve(tile.jobs.size());
  for (std::size_t j = 0; j < tile.jobs.size(); ++j) {
    const Job& job = tile.jobs[j];
    units_.push_back({&job, point, keys[j]});
    Row row{{},
            cell,
            index,
            tile.theta().norms[index],
            job.pair->rule,
            job.pair->loss,
            Measure::risk,
            method_label(tile.problem.settings.method, job.route)};
    for (Index c = 0; c < job.components(); ++c) {
      if (!job.entries.empty())
        row.loss = fmt::format(FMT_COMPILE("{}[{},{}]"), job.pair->loss, job.entries[c].i + 1, job.entries[c].j + 1);
      const std::size_t first = c * job.measures.size();
      for (std::size_t m = 0; m < job.measures.size(); ++m) {
        row.measure = job.measures[m];
        rows_.push_back({row, {j, first + m}});
      }
      row.measure = Measure::difference;
      if (const auto other = job.baseline)
        rows_.push_back({row, {j, first}, Source{*other, c * tile.jobs[*other].measures.size()}});
    }
  }
}

std::vector<bool> PointRows::needed_units() const {
  std::vector<bool> needed(units_.size());
  for (const Pending& pending : rows_) {
    if (pending.settled) continue;
    needed[pending.own.job] = true;
    if (pending.baseline) needed[pending.baseline->job] = true;
  }
  return needed;
}

void PointRows::collect_open(std::vector<Unit*>& open) {
  const std::vector<bool> needed = needed_units();
  for (std::size_t j = 0; j < units_.size(); ++j) {
    if (needed[j] && units_[j].job->needs_work()) open.push_back(&units_[j]);
  }
}

void PointRows::update() {
  const RunSettings& settings = tile_.problem.settings;
  const std::vector<bool> needed = needed_units();
  std::vector<std::vector<Estimate>> estimates(units_.size());
  for (std::size_t j = 0; j < units_.size(); ++j) {
    if (needed[j]) estimates[j] = summarise(*units_[j].job, settings.method, units_[j].stretches);
    if (!settings.tolerance) units_[j].stretches = {};
  }
  for (const bool differences : {true, false}) {  // they go first, since the others take their estimates away
    for (auto& [row, source, baseline, settled] : rows_) {
      if (settled || baseline.has_value() != differences) continue;
      Estimate &own = estimates[source.job][source.estimate], &estimate = row;
      estimate = baseline ? paired_difference(
                                own, estimates[baseline->job][baseline->estimate],
                                std::max(tile_.jobs[source.job].resolution, tile_.jobs[baseline->job].resolution))
                          : std::move(own);
      settled = !settings.tolerance || row.se <= *settings.tolerance;
    }
  }
}

void PointRows::move_into(std::vector<Row>& rows) {
  for (Pending& pending : rows_) rows.push_back(std::move(pending.row));
}

}  // namespace riskcurve
