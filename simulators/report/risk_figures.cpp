#include "simulators/report/risk_figures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "simulators/analysis/significance.hpp"
#include "simulators/report/sweep_axis.hpp"
#include "simulators/study/sweep.hpp"

namespace riskcurve {
namespace {

constexpr std::size_t kMostLosses = 12;

std::string whole_loss(const std::string& component) { return component.substr(0, component.find('[')); }

/// How a row is drawn. `group` splits a cell into several panels.
struct Mark {
  std::string label;
  std::size_t style;
  std::string y_label, group;
  std::optional<double> reference;
  std::string reference_label;
  bool dots = false;
};

/// Puts rows where they belong: in which panel, and how far along it.
class Layout {
 public:
  explicit Layout(const Results& results)
      : results_(results), rules_(distinct(results.cells.front().pairs.all(), &PairFacts::rule)) {
    if (results.cells.size() == 1 || !std::ranges::all_of(results.rows, [](const Row& row) { return row.point == 0; }))
      return;
    std::vector<std::vector<Field>> labels;
    for (const CellFacts& cell : results.cells) labels.push_back(cell.labels);
    axis_.emplace(results.swept_keys, labels);
    if (!axis_->numeric) axis_.reset();
  }

  void add(FigureBuilder& figure, const Row& row, double half_width, const Mark& mark) const {
    const CellFacts& cell = results_.cells[row.cell];
    std::string title = axis_ ? axis_->panel[row.cell] : describe_cell(results_.swept_keys, cell.labels);
    if (!mark.group.empty()) title += (title.empty() ? "" : ", ") + mark.group;
    const bool along = axis_ || cell.theta_form == "ray";
    figure.add(
        {title,
         axis_ ? axis_->label : (along ? "‖θ‖" : "point"),
         mark.y_label,
         {},
         mark.reference,
         mark.reference_label},
        {mark.label, mark.style, {}, mark.dots || !along},
        {axis_ ? axis_->x[row.cell] : (along ? row.norm : static_cast<double>(row.point + 1)), row.value, half_width});
  }

  std::size_t style_of(const std::string& rule) const { return std::ranges::find(rules_, rule) - rules_.begin(); }

 private:
  const Results& results_;
  std::vector<std::string> rules_;
  std::optional<SweepAxis> axis_;
};

double pointwise(const Row& row) { return critical_value(0.05, 1, row.df > 0 ? row.df : 63) * row.se; }

/// A matrix loss has a panel for each rule, and a curve for each of the first few coordinates.
void add_components(const Layout& layout, const std::vector<Series>& of_cell, const CellFacts& cell,
                    const std::string& loss, FigureBuilder& figure) {
  constexpr std::size_t kMostCurves = 12;
  std::map<std::string, std::pair<std::size_t, std::size_t>> seen;  // each rule's components, and its diagonal ones
  for (const Series& series : of_cell) {
    if (series.measure != Measure::risk || whole_loss(series.loss) != loss) continue;
    auto& [component, diagonal] = seen[series.rule];
    const PairFacts& facts = cell.pairs.find(series.rule, loss);
    const double variance = facts.minimax.at(component++);
    if (series.is_cross_term() || diagonal == kMostCurves ||
        (facts.is_flat && cell.pairs.all().front().rule != cell.pairs.all().back().rule))
      continue;
    ++diagonal;
    for (const Row* stored : series.rows) {
      Row row = *stored;
      row.value /= variance;
      layout.add(figure, row, pointwise(row) / variance,
                 {fmt::format("θ{}", diagonal), diagonal - 1, "component risk / MLE's", series.rule, 1, "MLE"});
    }
  }
}

void add_curves(const Layout& layout, const std::vector<Series>& of_cell, const CellFacts& cell,
                const std::string& loss, FigureBuilder& risk, FigureBuilder& sure) {
  const bool has_both = std::ranges::any_of(cell.pairs.all(), &PairFacts::is_predictor);
  const Series* risks = &of_cell.front();
  for (const Series& series : of_cell) {
    if (series.loss != loss) continue;
    const PairFacts& facts = cell.pairs.find(series.rule, loss);
    const std::optional<double> minimax = facts.minimax.empty() ? std::nullopt : std::optional(facts.minimax.front());
    const std::size_t style = layout.style_of(series.rule);
    if (series.measure == Measure::risk) risks = &series;
    for (std::size_t i = 0; i < series.rows.size(); ++i) {
      const Row& row = *series.rows[i];
      const std::string group = !has_both ? "" : (facts.is_predictor ? "prediction" : "estimation");
      if (series.measure == Measure::risk)
        layout.add(risk, row, pointwise(row), {series.rule, style, "risk", group, minimax, minimax ? "minimax" : ""});
      if (series.measure != Measure::sure || facts.is_flat) continue;
      layout.add(sure, *risks->rows[i], pointwise(*risks->rows[i]), {series.rule, style, "risk, and mean of SURE"});
      layout.add(sure, row, pointwise(row), {.label = series.rule + ": SURE", .style = style, .dots = true});
    }
  }
}

}  // namespace

std::vector<Figure> risk_figures(const Results& results, const std::vector<Comparison>& comparisons) {
  const Layout layout(results);
  const auto series = series_by_cell(results);
  const std::vector<std::string> losses = distinct(results.cells.front().pairs.all(), &PairFacts::loss);
  std::vector<Figure> figures;
  for (std::size_t l = 0; l < std::min(losses.size(), kMostLosses); ++l) {
    const std::string& loss = losses[l];
    FigureBuilder risk, sure, components, differences;
    for (std::size_t cell = 0; cell < series.size(); ++cell) {
      add_curves(layout, series[cell], results.cells[cell], loss, risk, sure);
      if (std::ranges::any_of(series[cell],
                              [&](const Series& one) { return one.is_component() && whole_loss(one.loss) == loss; }))
        add_components(layout, series[cell], results.cells[cell], loss, components);
    }
    for (const Comparison& comparison : comparisons) {
      for (std::size_t i = 0; i < comparison.points.size() && comparison.loss == loss; ++i) {
        const Comparison::Point& point = comparison.points[i];
        layout.add(differences, point.difference, point.half_width,
                   {comparison.rule, layout.style_of(comparison.rule), "difference in risk",
                    "against " + comparison.baseline, 0});
      }
    }
    risk.finish(file_stem("risk", loss, l),
                fmt::format("Risk under the loss {}, with 95% pointwise error bands.", loss), figures);
    differences.finish(
        file_stem("difference", loss, l),
        fmt::format(
            "Risk less the baseline's under the loss {}. Each band holds over its whole curve with probability {:g}%.",
            loss, 100 * kBandConfidence),
        figures);
    sure.finish(file_stem("sure", loss, l),
                fmt::format("The mean of SURE (marks) beside the risk under the loss {}.", loss), figures);
    components.finish(
        file_stem("components", loss, l),
        fmt::format("Each component's risk under the loss {}, relative to the MLE's, for up to 12 components.", loss),
        figures);
  }
  return figures;
}

}  // namespace riskcurve
