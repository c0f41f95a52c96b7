#include "simulators/analysis/minimax.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/numerics/errors.hpp"
#include "simulators/analysis/gap_search.hpp"
#include "simulators/analysis/risk_search.hpp"
#include "simulators/analysis/theorems.hpp"
#include "simulators/study/parallel.hpp"

namespace riskcurve {
namespace {

using Verdict = MinimaxFinding::Verdict;

/// The risk at θ from fresh draws, if it is above the minimax risk beyond doubt.
std::optional<MinimaxFinding::Excess> confirm_excess(const BoundCell& cell, const Pair& pair, const Vector& theta,
                                                     double minimax_risk, const RunControl& control) {
  constexpr double kBeyondDoubt = 7;  // standard errors
  Problem problem{cell.model.product,
                  {},
                  {.center = theta, .norms = {0}, .listed = theta},
                  {},
                  {pair},
                  {.seed = cell.settings.seed, .replications = 1 << 16}};
  for (int attempt = 0; attempt < 2; ++attempt, problem.settings.replications *= 32) {
    const std::vector<Job> jobs = plan_jobs(problem);
    const Row risk = simulate(problem, jobs, 0, {.stop = control.stop}).front();
    const double excess = risk.value - minimax_risk * (1 + std::max(1e-9, 4 * jobs.front().resolution));
    if (excess > kBeyondDoubt * risk.se) return MinimaxFinding::Excess{theta, risk};
    if (excess < risk.se) break;
  }
  return std::nullopt;
}

std::string why_undecided(const std::optional<GapMinimum>& gap, const Estimator& rule) {
  if (!gap)
    return fmt::format("{}, so there is no Δ to go by, and no θ with a higher risk was found",
                       rule.traits().continuous ? "there is no SURE for this loss" : "the rule may jump");
  if (gap->value < 0) return "Δ is negative somewhere, but no θ with a higher risk was found";
  return rule.model().length() > Geometry::kMaxSearched
             ? fmt::format("no negative Δ was found, but the search is complete only up to {} dimensions",
                           Geometry::kMaxSearched)
             : "no negative Δ was found, but the search did not converge";
}

void decide(const BoundCell& cell, const Pair& pair, const QuadraticForm& loss, const RunControl& control,
            MinimaxFinding& finding) {
  const Estimator& rule = *pair.scoring.estimator;
  const Model& model = rule.model();
  const Geometry geometry(rule, loss.metric);
  const bool scale_free = model.precision_multiple(loss.metric) && (rule.scalar_shape() || rule.linear_shape());
  const bool has_gap = rule.traits().continuous && loss.b == 0 && (model.scale() == Scale::known || scale_free);
  const std::optional<Theorem> theorem = find_theorem(rule, loss, geometry);
  if (theorem) finding.reason = theorem->reason;
  if (theorem && theorem->minimax) {
    finding.verdict = Verdict::proved;
    if (has_gap) finding.min_gap = 0;
    return;
  }
  const auto kernel = rule.kernel({std::vector(has_gap ? 1 : 0, loss.metric),
                                   {},
                                   rule.traits().local ? geometry.everywhere(model) : Neighbourhood()});
  std::optional<GapMinimum> gap;
  if (has_gap) {
    gap = theorem && rule.linear_shape() ? GapMinimum{.value = -kInfinity}
                                         : minimise_gap(rule, *kernel, loss.metric, geometry);
    finding.min_gap = gap->value;
    finding.witness = gap->witness;
    if (!theorem && gap->value == 0 && gap->complete) {
      finding.verdict = Verdict::verified;
      finding.reason = "a search from many starts found no negative Δ";
      return;
    }
  }
  const Vector theta =
      find_worst_theta(cell.model.product, rule, *kernel, loss, geometry, has_gap, gap ? gap->lowest : Vector());
  finding.excess = confirm_excess(cell, pair, theta, finding.minimax_risk, control);
  if (theorem || finding.excess) finding.verdict = Verdict::refuted;
  if (!theorem)
    finding.reason = finding.excess ? "the risk at theta is above the minimax risk" : why_undecided(gap, rule);
}

Field spaced(const Vector& values) {
  return values.size() == 0
             ? Field()
             : Field(fmt::format("{:.10g}", fmt::join(values.data(), values.data() + values.size(), " ")));
}

}  // namespace

std::vector<MinimaxFinding> minimax(const Study& study, const RunControl& control) {
  std::vector<BoundCell> cells(study.sweep().cells());
  for_each_index(cells.size(), [&](std::size_t cell) { cells[cell] = study.bind(cell); });
  std::vector<Pair> pairs;
  std::vector<MinimaxFinding> findings;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    for (const auto& rule : cells[cell].estimators) {
      for (const auto& [name, loss, fingerprint] : cells[cell].losses) {
        if (!loss.form) continue;
        pairs.push_back({rule.name, name, false, {rule.product, loss}});
        findings.push_back({cell, rule.name, name, mle_risk(*cells[cell].model.product, *loss.form)});
      }
    }
  }
  if (findings.empty()) Setting{study.tree(), ""}["loss"].refuse("`minimax` needs a quadratic or a divergence loss");
  for_each_index(findings.size(), [&](std::size_t i) {
    if (control.stop && *control.stop) throw Interrupted();
    try {
      if (const auto& form = pairs[i].scoring.loss.form)
        decide(cells[findings[i].cell], pairs[i], *form, control, findings[i]);
    } catch (const InputError& error) {
      Setting{study.tree(), ""}["estimator"][pairs[i].rule].refuse(error.what());
    }
    if (control.advanced) control.advanced(1 / static_cast<double>(findings.size()));
  });
  return findings;
}

Frame minimax_frame(const Study& study, const std::vector<MinimaxFinding>& findings) {
  constexpr std::array kNames{"proved", "verified", "refuted", "undecided"};
  std::vector<std::vector<Field>> rows;
  for (const MinimaxFinding& f : findings) {
    const auto& excess = f.excess;
    rows.push_back(concatenated(
        study.sweep().labels(f.cell),
        {f.rule, f.loss, kNames.at(static_cast<std::size_t>(f.verdict)), f.min_gap ? Field(*f.min_gap) : Field(),
         f.reason, spaced(f.witness), f.minimax_risk, f.min_gap && *f.min_gap < 0 ? Field(-*f.min_gap) : Field(),
         excess ? spaced(excess->theta) : Field(), excess ? Field(excess->risk.value) : Field(),
         excess ? Field(excess->risk.se) : Field()}));
  }
  return Frame::of(concatenated(study.sweep().keys(), {"estimator", "loss", "verdict", "min_gap", "reason", "witness",
                                                       "minimax_risk", "excess_bound", "theta", "risk", "se"}),
                   rows);
}

}  // namespace riskcurve
