#include "simulators/study/run_tables.hpp"

#include <fmt/format.h>

namespace riskcurve {
namespace {

std::vector<double> read_norms(const Setting& setting) {
  std::vector<double> norms;
  if (setting.value.is_table()) {
    setting.allow_only({"from", "to", "points"});
    const double from = setting.has("from") ? setting["from"].number() : 0, to = setting["to"].number();
    const auto steps = static_cast<double>(setting["points"].whole(1, kMaxPoints) - 1);
    // To 15 digits, so that a finer grid repeats a coarser one's points exactly.
    for (int i = 0; i <= steps; ++i)
      norms.push_back(
          parse_number(fmt::format("{:.15g}", steps > 0 ? (from * (steps - i) + to * i) / steps : from)).value_or(0));
  } else {
    for (const Setting& item : setting.one_or_many()) norms.push_back(item.number());
  }
  if (norms.empty()) setting.refuse("has no points");
  if (std::ranges::min(norms) < 0)
    setting.refuse("is a length and cannot be negative; sweep `direction` for the opposite ray");
  return norms;
}

}  // namespace

ThetaSet read_theta(const Setting& table, Index length, ArrayReader& arrays) {
  table.allow_only({"norm", "direction", "center", "points", "prior_covariance"});
  if (std::ranges::count_if(std::array{"norm", "points", "prior_covariance"},
                            [&](const char* key) { return table.has(key); }) != 1) {
    table.refuse("needs exactly one of `norm`, `points` and `prior_covariance`");
  }
  if (table.has("direction") && !table.has("norm")) table["direction"].refuse("goes only with `norm`");
  ThetaSet theta{table.has("center") ? arrays.vector(table["center"], length) : Vector::Zero(length)};
  if (table.has("norm")) {
    theta.norms = read_norms(table["norm"]);
    theta.direction = table.has("direction") ? arrays.vector(table["direction"], length) : Vector::Unit(length, 0);
    long double squares = 0;  // not a vector sum: the direction is part of the key of saved work, on every CPU
    for (const long double entry : theta.direction) squares += entry * entry;
    if (squares == 0) table["direction"].refuse("is zero, and so has no direction");
    theta.direction /= static_cast<double>(std::sqrt(squares));
  } else if (table.has("points")) {
    theta.listed = arrays.points(table["points"], length);
    for (Index j = 0; j < theta.listed.cols(); ++j)
      theta.norms.push_back(Vector(theta.listed.col(j) - theta.center).norm());
  } else {
    theta.prior_covariance = arrays.matrix(table["prior_covariance"], length, Definite::semi);
    theta.norms = {std::sqrt(theta.prior_covariance->trace())};  // the root mean square of ‖θ − center‖
  }
  if (theta.size() > kMaxPoints)
    table.refuse(fmt::format("has {} points, and the limit is {}", theta.size(), kMaxPoints));
  return theta;
}

RunSettings read_run(const Setting& table) {
  table.allow_only({"replications", "tolerance", "max_replications", "seed", "method", "measures", "baseline"});
  RunSettings settings;
  if (table.has("replications") && table.has("tolerance"))
    table["tolerance"].refuse("cannot be given together with `replications`");
  if (table.has("replications")) settings.replications = table["replications"].whole(2, RunSettings::kMaxReplications);
  if (table.has("max_replications"))
    settings.max_replications = table["max_replications"].whole(4096, RunSettings::kMaxReplications);
  if (table.has("tolerance")) settings.tolerance = table["tolerance"].number();
  if (settings.tolerance && !(*settings.tolerance > 0)) table["tolerance"].refuse("must be positive");
  if (table.has("seed"))
    settings.seed = static_cast<std::uint64_t>(table["seed"].whole(0, std::numeric_limits<std::int64_t>::max()));
  if (table.has("method"))
    settings.method = static_cast<Method>(table["method"].choice({kMethodNames.begin(), kMethodNames.end()}));
  for (const Setting& item : table.has("measures") ? table["measures"].one_or_many() : std::vector<Setting>()) {
    const auto measure = static_cast<Measure>(item.choice({kMeasureNames.begin(), kMeasureNames.end()}));
    if (measure == Measure::difference && !table.has("baseline")) item.refuse("`difference` needs `run.baseline`");
    settings.measures.insert(measure);
  }
  for (const Setting& item : table.has("baseline") ? table["baseline"].one_or_many() : std::vector<Setting>())
    settings.baselines.push_back(item.text());
  return settings;
}

}  // namespace riskcurve
