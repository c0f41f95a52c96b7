#include "simulators/report/analysis_figures.hpp"

#include <fmt/format.h>

#include "core/estimators/shapes/linear.hpp"
#include "simulators/report/sweep_axis.hpp"

namespace riskcurve {
namespace {

std::string with_cell(const Study& study, const Estimates& cell, const std::string& title) {
  return cell.swept.empty() ? title : title + ", " + describe_cell(study.sweep().keys(), cell.swept);
}

void add_accuracy(const Study& study, const Walk& walk, const Estimates& cell, FigureBuilder& figure) {
  for (const Estimates::Item& item : cell.items()) {
    if (item.quantity != Quantity::sure && item.quantity != Quantity::posterior_loss) continue;
    if (is_mle(*cell.cell.estimators[item.estimator].product)) continue;
    const auto& [loss_name, loss, fingerprint] = cell.cell.losses[item.loss];
    const std::size_t ray = item.row / walk.steps.size();
    const bool sure = item.quantity == Quantity::sure;
    const std::string title =
        fmt::format("{}, loss {}, ray {}", cell.cell.estimators[item.estimator].name, loss_name, ray + 1);
    figure.add({with_cell(study, cell, title),
                "t",
                "estimated loss",
                {},
                mle_risk(*cell.cell.model.product, loss.form.value_or(QuadraticForm())),
                "MLE's risk"},
               {sure ? "SURE" : "posterior loss", sure ? 1U : 0U},
               {walk.steps[item.row % walk.steps.size()], item.value});
  }
}

/// In the coordinate that the ray moves most: (x − δ)/(x − from), 1 − V/Σ and 1 − V̂/Σ, each divided by the second's
/// value at the start. On an axis of Berger's rule these are h, h₁ and h₂ of Berger and Robert's Figure 1.
void add_shrinkage(const Study& study, const Walk& walk, const Estimates& cell, FigureBuilder& figure) {
  const Vector variances = cell.cell.model.product->covariance().diagonal_entries();
  std::vector<Index> moved(walk.rays.size());
  for (std::size_t ray = 0; ray < moved.size(); ++ray)
    (walk.rays[ray].array().square() / variances.array()).maxCoeff(&moved[ray]);
  std::map<std::pair<std::size_t, int>, double> at_start;
  for (const bool drawing : {false, true}) {
    for (const auto& [quantity, row, rule, loss, i, j, value] : cell.items()) {
      const std::size_t ray = row / walk.steps.size();
      const double t = walk.steps[row % walk.steps.size()];
      if (i != moved[ray] || (j >= 0 && j != i)) continue;
      if (!drawing && quantity == Quantity::posterior_covariance && t == 0 && value < variances[i])
        at_start[{ray, rule}] = 1 - value / variances[i];
      const auto start = at_start.find({ray, rule});
      if (!drawing || start == at_start.end()) continue;
      const auto add = [&, rule = rule, i = i](const std::string& label, std::size_t style, double shrinkage) {
        const std::string title =
            fmt::format("{}, ray {}, coordinate {}", cell.cell.estimators[rule].name, ray + 1, i + 1);
        figure.add({with_cell(study, cell, title), "t²", "shrinkage, relative to the start", {}, 0}, {label, style},
                   {t * t, shrinkage / start->second});
      };
      if (quantity == Quantity::estimate)
        add("estimate", 0, t > 0 ? 1 - (value - walk.from[i]) / (t * walk.rays[ray][i]) : kNaN);
      if (quantity == Quantity::posterior_covariance) add("posterior variance", 1, 1 - value / variances[i]);
      if (quantity == Quantity::unbiased_mse) add("unbiased MSE", 2, 1 - value / variances[i]);
    }
  }
}

}  // namespace

std::vector<Figure> minimax_figures(const Study& study, const std::vector<MinimaxFinding>& findings) {
  std::vector<std::vector<Field>> labels(study.sweep().cells());
  for (std::size_t cell = 0; cell < labels.size(); ++cell) labels[cell] = study.sweep().labels(cell);
  const SweepAxis axis(study.sweep().keys(), labels);
  const auto name_of_pair = [](const MinimaxFinding& finding) { return finding.rule + ", loss " + finding.loss; };
  const std::vector<std::string> names = distinct(findings, name_of_pair);
  FigureBuilder figure;
  for (const MinimaxFinding& finding : findings) {
    const auto name = std::ranges::find(names, name_of_pair(finding));
    if (!finding.min_gap) continue;
    figure.add({axis.panel[finding.cell], axis.label, "inf Δ", {}, 0},
               {*name, static_cast<std::size_t>(name - names.begin()), {}, !axis.numeric},
               {axis.x[finding.cell], *finding.min_gap});
  }
  std::vector<Figure> figures;
  figure.finish("min-gap", "The infimum of Δ(x) = tr QΣ − SURE(x).", figures);
  return figures;
}

std::vector<Figure> walk_figures(const Study& study, const Walk& walk, const std::vector<Estimates>& estimates) {
  FigureBuilder accuracy, shrinkage;
  for (const Estimates& cell : estimates) {
    add_accuracy(study, walk, cell, accuracy);
    add_shrinkage(study, walk, cell, shrinkage);
  }
  std::vector<Figure> figures;
  accuracy.finish("accuracy", "Posterior loss and SURE at x = from + t · ray.", figures);
  shrinkage.finish("shrinkage", "How the shrinkage fades along each ray.", figures);
  return figures;
}

}  // namespace riskcurve
