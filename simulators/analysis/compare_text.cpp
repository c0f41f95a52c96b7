#include <fmt/format.h>
#include <fmt/ranges.h>

#include "simulators/analysis/compare.hpp"
#include "simulators/analysis/significance.hpp"
#include "simulators/study/sweep.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

using Side = Comparison::Side;

constexpr std::array kVerdictNames{"dominates", "dominated", "crosses", "undecided"};

std::vector<Field> extreme_fields(const std::optional<Row>& row) {
  if (!row) return std::vector<Field>(4);
  return {std::abs(row->value), row->se, row->point + 1, row->norm};
}

std::string scope_of(const Comparison& comparison, const std::string& theta_form) {
  const Row &first = comparison.points.front().difference, &last = comparison.points.back().difference;
  if (theta_form == "prior") return "in Bayes risk under this prior";
  if (comparison.points.size() == 1) return "at the one point run, " + place_of(first, theta_form);
  const std::string range =
      theta_form == "ray" ? fmt::format(", ‖θ‖ from {:.4g} to {:.4g}", first.norm, last.norm) : "";
  return fmt::format("over the {} points run{}", comparison.points.size(), range);
}

std::string tally_of(const Comparison& comparison) {
  std::vector<std::string> parts;
  for (const auto& [side, words] : {std::pair{Side::better, "better"},
                                    {Side::worse, "worse"},
                                    {Side::unresolved, "within the error band"},
                                    {Side::tied, "equal in every draw or to rounding"},
                                    {Side::untestable, "untestable (infinite variance; use `auto`)"}}) {
    if (const std::size_t count = comparison.count(side); count > 0)
      parts.push_back(fmt::format("{} at {}{}", words, count, parts.empty() ? " of them" : ""));
  }
  return "It is " + joined(parts, ", ") + ".";
}

}  // namespace

Frame comparison_frame(const Results& results, const std::vector<Comparison>& comparisons) {
  std::vector<std::vector<Field>> rows;
  for (const Comparison& c : comparisons) {
    const auto count = [&](Side side) { return static_cast<std::int64_t>(c.count(side)); };
    std::vector<Field> row =
        concatenated(results.cells[c.cell].labels,
                     {c.rule, c.baseline, c.loss, kVerdictNames.at(static_cast<std::size_t>(c.verdict)),
                      std::ssize(c.points), count(Side::better), count(Side::worse)});
    row = concatenated(concatenated(row, extreme_fields(c.largest_gain)), extreme_fields(c.largest_loss));
    rows.push_back(
        concatenated(row, {fmt::format("{:.6g}", fmt::join(c.crossings, " ")),
                           c.replications_needed ? Field(*c.replications_needed) : Field(), joined(c.caveats, " ")}));
  }
  return Frame::of(
      concatenated(results.swept_keys, {"estimator", "baseline", "loss", "verdict", "points", "better", "worse",
                                        "largest_gain", "gain_se", "gain_point", "gain_norm", "largest_loss", "loss_se",
                                        "loss_point", "loss_norm", "crossings", "replications_needed", "note"}),
      rows);
}

std::vector<std::string> describe(const Results& results, const Comparison& c) {
  constexpr std::array kPhrases{"dominates", "is dominated by", "crosses", "is undecided against"};
  const CellFacts& cell = results.cells[c.cell];
  const std::string where = results.swept_keys.empty() ? "" : ", " + describe_cell(results.swept_keys, cell.labels);
  std::vector lines{fmt::format("{} {} {} {} (loss {}{}).", c.rule, kPhrases.at(static_cast<std::size_t>(c.verdict)),
                                c.baseline, scope_of(c, cell.theta_form), c.loss, where)};
  if (c.verdict == Dominance::undecided || c.verdict == Dominance::crosses) lines.push_back(tally_of(c));
  if (!c.crossings.empty())
    lines.push_back(fmt::format("The curves cross near ‖θ‖ = {:.3g}.", fmt::join(c.crossings, " and ")));
  for (const auto& [name, row] : {std::pair{"gain", c.largest_gain}, {"loss", c.largest_loss}}) {
    if (row)
      lines.push_back(fmt::format("Largest {}: {} at {}.", name, rounded({std::abs(row->value), row->se}),
                                  place_of(*row, cell.theta_form)));
  }
  if (c.replications_needed)
    lines.push_back(fmt::format(
        "About {:.0e} replications would settle the points within the band, unless the risks there are equal.",
        *c.replications_needed));
  return concatenated(lines, c.caveats);
}

}  // namespace riskcurve
