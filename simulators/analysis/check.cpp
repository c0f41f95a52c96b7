#include "simulators/analysis/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/numerics/block.hpp"
#include "simulators/analysis/significance.hpp"
#include "simulators/store/tables.hpp"

namespace riskcurve {
namespace {

using Status = CheckedRow::Status;

// A tenth of what is promised, since scrambles and losses are skewed and t's far tail is only a guide.
constexpr double kFalseAlarm = 1e-4;

class RowTest {
 public:
  RowTest(const Results& results, std::size_t count, bool identical)
      : results_(results), count_(count), identical_(identical) {}

  CheckedRow operator()(const StoredRow& stored, const Row& fresh) const {
    const Row& old = stored.row;
    CheckedRow result{stored, Status::unchanged, fresh};
    result.fresh.batches.clear();
    const bool same = old.value == fresh.value || (std::isnan(old.value) && std::isnan(fresh.value));
    const double gap = same ? 0 : fresh.value - old.value, se = std::hypot(old.se, fresh.se);
    result.standard_errors = same ? 0 : gap / std::hypot(se, stored.value_rounding / std::sqrt(3.0));
    if (identical_ || !std::isfinite(old.value) || !std::isfinite(fresh.value)) {
      result.status = same ? Status::unchanged : Status::moved;
    } else if (old.df == 0 || fresh.df == 0) {
      result.status = Status::untestable;
    } else {
      // Welch and Satterthwaite's degrees of freedom.
      const double df =
          se > 0 ? 1 / (std::pow(old.se / se, 4) / old.df + std::pow(fresh.se / se, 4) / fresh.df) : kInfinity;
      const double size = size_of(fresh),
                   resolution =
                       std::max(1e-8, 4 * results_.cells[fresh.cell].pairs.find(fresh.rule, fresh.loss).resolution);
      result.detectable = critical_value(kFalseAlarm, count_, df) * se + stored.value_rounding + resolution * size +
                          std::max(unseen_events(size, old), unseen_events(size, fresh));
      result.status = std::abs(gap) <= result.detectable ? Status::unchanged : Status::moved;
    }
    return result;
  }

 private:
  /// Of one draw's contribution. A difference or a bias is small, but its draws are as large as the loss's.
  double size_of(const Row& row) const {
    if (row.measure == Measure::coverage) return 1;
    const Row* risk = &row;
    while (risk->measure != Measure::risk) --risk;
    return std::max(std::abs(row.value), std::isfinite(risk->value) ? std::abs(risk->value) : 0);
  }

  const Results& results_;
  std::size_t count_;
  bool identical_;
};

/// A stored θ, and the rank among the study's points of equal norm that it is taken to be.
struct StoredTheta {
  std::vector<std::size_t> rows;
  std::size_t choice = 0;
};

/// Points of equal norm keep their order, so each stored one takes the candidate that fits best among those after the
/// last.
void choose_among_equal_norms(std::map<std::int64_t, StoredTheta>& thetas, std::size_t options,
                              const std::function<double(std::size_t, std::size_t)>& misfit) {
  std::size_t next = 0, left = thetas.size();
  for (auto& [point, theta] : thetas) {
    double best = kInfinity;
    theta.choice = next;
    for (std::size_t option = next; option + left <= options; ++option) {
      double total = 0;
      for (const std::size_t row : theta.rows) total += misfit(row, option);
      if (total >= best) continue;
      best = total;
      theta.choice = option;
    }
    next = theta.choice + 1;
    --left;
  }
}

std::string name_of_row(const CheckResult& result, const CheckedRow& checked) {
  const Row& row = checked.status == Status::missing ? checked.stored.row : checked.fresh;
  const std::string cell = describe_cell(result.keys, {checked.stored.labels.begin(), checked.stored.labels.end()});
  return fmt::format("line {}: {} {} {} at {}{}", checked.stored.line, row.rule, row.loss, name_of(row.measure),
                     place_of(row, std::isnan(row.norm) ? "points" : "ray"), cell.empty() ? "" : ", " + cell);
}

}  // namespace

CheckResult check(const Results& results, const StoredTable& table, bool identical) {
  const auto candidates = candidates_for(table, results);
  const RowTest test(results, table.rows.size(), identical);
  CheckResult result{table.name, table.keys, {}, identical};
  std::map<std::tuple<std::size_t, std::int64_t, std::size_t>, std::map<std::int64_t, StoredTheta>> ambiguous;
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    const auto& options = candidates[i];
    result.rows.push_back(options.size() == 1 ? test(table.rows[i], *options.front()) : CheckedRow{table.rows[i]});
    if (options.size() > 1)
      ambiguous[{options.front()->cell, options.front()->point, options.size()}][table.rows[i].row.point]
          .rows.push_back(i);
  }
  for (auto& [key, thetas] : ambiguous) {
    const std::size_t options = std::get<2>(key);
    choose_among_equal_norms(thetas, options, [&](std::size_t i, std::size_t option) {
      return test(table.rows[i], *candidates[i][option]).status == Status::moved ? 1 : 0;
    });
    for (const auto& [point, theta] : thetas) {
      for (const std::size_t i : theta.rows) {
        if (theta.choice < options) result.rows[i] = test(table.rows[i], *candidates[i][theta.choice]);
      }
    }
  }
  return result;
}

CheckResult check(const Study& study, const std::filesystem::path& file, const CheckOptions& options,
                  const RunControl& control) {
  const Runner runner(study);
  std::optional<StoredTable> table;
  if (!options.update || (std::filesystem::exists(file) && !std::filesystem::is_empty(file))) table.emplace(file);
  const Results results = runner.run(control);
  if (table && !options.update) return check(results, *table, options.identical);
  update_table(file, results);
  return {file.string()};
}

std::size_t CheckResult::count(Status status) const { return std::ranges::count(rows, status, &CheckedRow::status); }

std::string CheckResult::text() const {
  constexpr std::size_t kMostListed = 40;
  if (rows.empty()) return table + ": now holds the study's table.\n";
  std::vector<const CheckedRow*> listed;
  std::vector<double> detectable;
  for (const CheckedRow& row : rows) {
    if (row.status != Status::unchanged) listed.push_back(&row);
    if (row.detectable > 0) detectable.push_back(row.detectable);
  }
  std::ranges::stable_sort(listed, {}, [](const CheckedRow* row) {
    return std::pair(row->status, std::isnan(row->standard_errors) ? -kInfinity : -std::abs(row->standard_errors));
  });
  std::string out;
  for (const CheckedRow* row : std::span(listed).first(std::min(listed.size(), kMostListed))) {
    const std::string name = name_of_row(*this, *row);
    const auto shown = [&](const Row& value) {
      return identical || value.se == 0 ? to_text(value.value) : rounded(value);
    };
    if (row->status == Status::moved)
      out += fmt::format("moved       {}: was {}, is {} ({:+.1f} se)\n", name, shown(row->stored.row),
                         shown(row->fresh), row->standard_errors);
    if (row->status == Status::missing) out += fmt::format("missing     {}: the study no longer gives it\n", name);
    if (row->status == Status::untestable)
      out += fmt::format("untestable  {}: a `plain` row of infinite variance\n", name);
  }
  if (listed.size() > kMostListed) out += fmt::format("... and {} more\n", listed.size() - kMostListed);
  out += fmt::format("{}: {}: {} rows {}, {} moved, {} missing, {} untestable.\n", table,
                     passed() ? "passed" : "FAILED", count(Status::unchanged), identical ? "identical" : "agree",
                     count(Status::moved), count(Status::missing), count(Status::untestable));
  if (detectable.empty()) return out;
  std::ranges::sort(detectable);
  return out + fmt::format(
                   "The smallest change it could have seen is {:.2g} in the median row, and {:.2g} in the noisiest.\n",
                   detectable[detectable.size() / 2], detectable.back());
}

Frame CheckResult::frame() const {
  constexpr std::array kNames{"unchanged", "moved", "missing", "untestable"};
  std::vector<std::vector<Field>> fields;
  for (const auto& [stored, status, fresh, standard_errors, detectable] : rows) {
    const bool found = status != Status::missing;
    const Row& named = found ? fresh : stored.row;
    const auto if_found = [found](double value) { return found ? Field(value) : Field(); };
    fields.push_back(concatenated<Field>(
        {stored.labels.begin(), stored.labels.end()},
        {static_cast<std::int64_t>(stored.line), named.norm, named.rule, named.loss,
         std::string(name_of(named.measure)), kNames.at(static_cast<std::size_t>(status)), stored.row.value,
         if_found(fresh.value), if_found(standard_errors), if_found(detectable)}));
  }
  return Frame::of(concatenated(keys, {"line", "norm", "estimator", "loss", "measure", "status", "stored", "value", "z",
                                       "detectable"}),
                   fields);
}

}  // namespace riskcurve
