#include "simulators/analysis/compare.hpp"

#include <algorithm>
#include <cmath>

#include "core/numerics/errors.hpp"
#include "simulators/analysis/significance.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

using Side = Comparison::Side;

Comparison::Point compare_at(const Row& own, const Row& base, double resolution, std::size_t points) {
  Row difference{paired_difference(own, base, resolution),
                 own.cell,
                 own.point,
                 own.norm,
                 own.rule,
                 own.loss,
                 Measure::difference,
                 own.method};
  difference.batches = std::vector<double>();
  const double value = difference.value;
  if (std::isnan(value)) return {difference, 0, Side::tied};
  if (std::isinf(value)) return {difference, 0, value < 0 ? Side::better : Side::worse};
  // The tables and the quadrature are good to about 1e-10, whatever se they come with.
  const double floor = std::max(4 * resolution, 1e-10) * std::max(std::abs(own.value), std::abs(base.value));
  const double half_width = std::max(
      floor, critical_value(1 - kBandConfidence, points, difference.df > 0 ? difference.df : 63) * difference.se);
  if (std::abs(value) <= floor && difference.se <= floor) return {difference, half_width, Side::tied};
  if (difference.df == 0) return {difference, half_width, Side::untestable};
  return {difference, half_width,
          std::abs(value) <= half_width ? Side::unresolved : (value < 0 ? Side::better : Side::worse)};
}

/// Where the difference changes sign between each two points that lie clearly on opposite sides.
std::vector<double> find_crossings(const std::vector<Comparison::Point>& points) {
  std::vector<double> crossings;
  const Comparison::Point* last_clear = nullptr;
  for (const Comparison::Point& point : points) {
    if (point.side != Side::better && point.side != Side::worse) continue;
    if (last_clear && last_clear->side != point.side) {
      const Comparison::Point* before = last_clear;
      while (before + 1 != &point && (before[1].difference.value < 0) == (last_clear->side == Side::better)) ++before;
      const Row &a = before->difference, &b = before[1].difference;
      const double part = a.value / (a.value - b.value);
      crossings.push_back(a.norm + (b.norm - a.norm) * (std::isfinite(part) ? part : 0.5));
    }
    last_clear = &point;
  }
  return crossings;
}

/// The count at which the band would exclude 0 at every open point, if the differences are what they seem, with room to
/// spare.
std::optional<double> replications_to_decide(const std::vector<Comparison::Point>& points) {
  double most = 0;
  for (const auto& [difference, half_width, side] : points) {
    if (side == Side::unresolved)
      most =
          std::max(most, 2 * static_cast<double>(difference.replications) * std::pow(half_width / difference.value, 2));
  }
  if (most == 0 || !std::isfinite(most)) return std::nullopt;
  const double unit = std::pow(10.0, std::floor(std::log10(most)));
  return std::ceil(most / unit) * unit;
}

void add_caveats(Comparison& comparison, const PairFacts& own, const PairFacts& base) {
  for (const PairFacts* facts : {&own, &base}) {
    if (facts->all_on_target)
      comparison.caveats.push_back("Every point lies on the target of " + facts->rule + ", where it does best.");
  }
  if (own.other_directions || base.other_directions)
    comparison.caveats.emplace_back("The risk also depends on the direction of θ, and other directions may differ.");
}

Comparison compare_series(const CellFacts& cell, const Series& own, const Series& base) {
  const PairFacts &own_facts = cell.pairs.find(own.rule, own.loss), &base_facts = cell.pairs.find(base.rule, base.loss);
  Comparison result{own.cell, own.rule, base.rule, own.loss};
  result.points.reserve(own.rows.size());
  for (std::size_t i = 0; i < own.rows.size(); ++i) {
    result.points.push_back(compare_at(*own.rows[i], *base.rows[i],
                                       std::max(own_facts.resolution, base_facts.resolution), own.rows.size()));
  }
  if (cell.theta_form == "ray") {
    const auto norm = [](const Comparison::Point& point) { return point.difference.norm; };
    if (!std::ranges::is_sorted(result.points, {}, norm)) std::ranges::stable_sort(result.points, {}, norm);
    result.crossings = find_crossings(result.points);
  }
  for (const auto& [difference, half_width, side] : result.points) {
    std::optional<Row>& largest = side == Side::better ? result.largest_gain : result.largest_loss;
    if ((side == Side::better || side == Side::worse) &&
        (!largest || std::abs(difference.value) > std::abs(largest->value)))
      largest = difference;
  }
  if (result.largest_gain && result.largest_loss) result.verdict = Dominance::crosses;
  if (result.count(Side::better) == result.points.size()) result.verdict = Dominance::dominates;
  if (result.count(Side::worse) == result.points.size()) result.verdict = Dominance::dominated;
  if (result.verdict == Dominance::undecided) result.replications_needed = replications_to_decide(result.points);
  add_caveats(result, own_facts, base_facts);
  return result;
}

/// Empty if there is none for this class of rule.
std::string choose_baseline(const CellFacts& cell, bool for_predictors, const std::optional<std::string>& given) {
  const auto first_that = [&](auto holds) {
    const auto found = std::ranges::find_if(
        cell.pairs.all(), [&](const PairFacts& pair) { return pair.is_predictor == for_predictors && holds(pair); });
    return found == cell.pairs.all().end() ? "" : found->rule;
  };
  if (given) return first_that([&](const PairFacts& pair) { return pair.rule == *given; });
  for (const std::string& name :
       {first_that([&](const PairFacts& pair) { return std::ranges::count(cell.baselines, pair.rule) > 0; }),
        first_that([](const PairFacts& pair) { return pair.is_flat; })}) {
    if (!name.empty()) return name;
  }
  return first_that([](const PairFacts&) { return true; });
}

}  // namespace

std::size_t Comparison::count(Side side) const { return std::ranges::count(points, side, &Point::side); }

std::vector<Comparison> compare(const Results& results, const std::optional<std::string>& baseline) {
  const std::vector<std::string> rules = distinct(results.cells.front().pairs.all(), &PairFacts::rule);
  if (baseline && std::ranges::count(rules, *baseline) == 0)
    throw InputError("--baseline: the run has no rule `" + *baseline + "`" + suggestion(*baseline, rules));
  std::vector<Comparison> comparisons;
  for (const std::vector<Series>& of_cell : series_by_cell(results)) {
    const CellFacts& cell = results.cells[of_cell.front().cell];
    const std::array names{choose_baseline(cell, false, baseline), choose_baseline(cell, true, baseline)};
    std::map<std::pair<std::string_view, std::string_view>, const Series*> risks;
    for (const Series& series : of_cell) {
      if (series.measure == Measure::risk) risks[{series.rule, series.loss}] = &series;
    }
    for (const Series& series : of_cell) {
      const auto base =
          risks.find({names[cell.pairs.find(series.rule, series.loss).is_predictor ? 1 : 0], series.loss});
      if (series.measure == Measure::risk && base != risks.end() && base->second != &series &&
          !series.is_cross_term()) {
        comparisons.push_back(compare_series(cell, series, *base->second));
      }
    }
  }
  return comparisons;
}

}  // namespace riskcurve
