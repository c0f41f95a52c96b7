#include "simulators/study/study.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/numerics/errors.hpp"
#include "simulators/study/run_tables.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

constexpr double kMaxRows = 1e7;

Value overridden(const StudySource& source) {
  Value tree =
      source.file.empty() ? parse_toml(source.text, "study", false) : parse_toml(source.text, source.file.string());
  for (const std::string& assignment : source.overrides) apply_override(tree, assignment);
  Setting{tree, ""}.allow_only({"title", "model", "theta", "estimator", "predictor", "loss", "run", "sweep"});
  return tree;
}

/// The tables [section.NAME].
std::vector<std::pair<std::string, Setting>> named_tables(const Setting& root, const std::string& section) {
  std::vector<std::pair<std::string, Setting>> tables;
  if (!root.has(section)) return tables;
  if (!root[section].value.is_table())
    root[section].refuse(fmt::format("must be tables written as [{}.NAME]", section));
  const Setting all = root[section];
  for (const std::string& name : all.value.keys) {
    const Setting table = all.item(tables.size());
    if (!table.value.is_table())
      table.refuse(fmt::format("must be in a table with a name of its own, as [{}.NAME]", section));
    if (name.empty() || name.find_first_of("=+-@ ") == 0 ||
        std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
      table.refuse("a name cannot be empty, begin with =, +, -, @ or a space, or hold a control character");
    }
    if (section == "loss" && name.find('[') != std::string::npos)
      table.refuse("a loss's name cannot hold [, which marks the entries of a matrix loss");
    tables.emplace_back(name, table);
  }
  return tables;
}

class CellBinder {
 public:
  CellBinder(const Value& tree, const Registry& registry, Inputs& inputs)
      : root_{tree, ""}, registry_(registry), inputs_(inputs) {}

  BoundCell bind() {
    BoundCell cell;
    cell.model = bind_kind(registry_.models, "model", root_["model"], "normal");
    model_ = cell.model.product;
    if (root_.has("run")) cell.settings = read_run(root_["run"]);
    const auto tables = named_tables(root_, "estimator");
    estimator_tables_.insert(tables.begin(), tables.end());
    for (const auto& [name, table] : tables) cell.estimators.push_back(estimator(name));
    if (cell.estimators.empty())
      Setting{root_.value, "estimator"}.refuse("the study needs at least one [estimator.NAME]");
    for (const auto& [name, table] : named_tables(root_, "predictor")) {
      if (estimators_.contains(name))
        table.refuse("has the name of an estimator, and the table could not tell them apart");
      cell.predictors.push_back(bind_kind(registry_.predictors, name, table));
    }
    for (const auto& [name, table] : named_tables(root_, "loss"))
      cell.losses.push_back(bind_kind(registry_.losses, name, table));
    if (cell.losses.empty())
      cell.losses.push_back(bind_kind(registry_.losses, "squared", {Value(), "loss.squared"}, "quadratic"));
    return cell;
  }

 private:
  template <class Product>
  Bound<Product> bind_kind(const std::vector<Kind<Product>>& kinds, const std::string& name, const Setting& table,
                           const std::string& fallback = "") {
    const std::vector<std::string> names = distinct(kinds, &Kind<Product>::name);
    if (!table.has("kind") && fallback.empty()) {
      for (const std::string& key : table.value.keys) {
        if (suggestion(key, {"kind"}).ends_with("?") && key.size() > 2)
          table[key].refuse("is not a known key; did you mean `kind`?");
      }
    }
    const auto& kind = table.has("kind") || fallback.empty()
                           ? kinds[table["kind"].choice(names)]
                           : *std::ranges::find(kinds, fallback, &Kind<Product>::name);
    table.allow_only(concatenated(distinct(kind.keys, &KeyHelp::name), {"kind"}));
    TableOptions options(table, inputs_, [this](const Setting& reference) {
      if (!estimator_tables_.contains(reference.text())) reference.choice(root_["estimator"].value.keys);
      if (open_.contains(reference.text())) reference.refuse("leads back to this same estimator");
      return estimator(reference.text());
    });
    try {
      Product product = kind.make(options, model_);
      return {name, std::move(product), options.fingerprint().add(kind.name).add(kind.version)};
    } catch (const SettingError&) {
      throw;
    } catch (const InputError& error) {  // from the numerics, which know of no file or key
      table.refuse(error.what());
    }
  }

  Bound<EstimatorPtr> estimator(const std::string& name) {
    if (const auto known = estimators_.find(name); known != estimators_.end()) return known->second;
    constexpr std::size_t kMaxNesting = 50;
    open_.insert(name);
    const Setting& table = estimator_tables_.at(name);
    if (open_.size() > kMaxNesting) table.refuse("is built on too long a chain of estimators");
    auto bound = bind_kind(registry_.estimators, name, table);
    open_.erase(name);
    return estimators_[name] = std::move(bound);
  }

  Setting root_;
  const Registry& registry_;
  Inputs& inputs_;
  ModelPtr model_;
  std::map<std::string, Setting> estimator_tables_;
  std::map<std::string, Bound<EstimatorPtr>> estimators_;
  std::set<std::string> open_;  // being bound now
};

std::vector<Pair> pairs_of(const BoundCell& cell, const Setting& root) {
  std::vector<Pair> pairs;
  const auto add = [&](const auto& rule, const Bound<Loss>& loss, bool is_predictor, Scoring scoring) {
    pairs.push_back(
        {rule.name, loss.name, is_predictor, std::move(scoring), Fingerprint(rule.fingerprint).add(loss.fingerprint)});
  };
  for (const auto& estimator : cell.estimators) {
    for (const auto& loss : cell.losses) add(estimator, loss, false, {estimator.product, loss.product});
  }
  for (std::size_t i = 0; const auto& predictor : cell.predictors) {
    const Setting table = root["predictor"].item(i++);
    const std::size_t before = pairs.size();
    for (const auto& loss : cell.losses) {
      try {
        if (const auto beta = loss.product.beta) add(predictor, loss, true, predictor.product(*beta));
      } catch (const InputError& error) {
        table.refuse(fmt::format("cannot be scored by the loss `{}`: {}", loss.name, error.what()));
      }
    }
    if (pairs.size() == before)
      table.refuse(R"(is scored only by a loss of kind "divergence", and the study has none)");
  }
  return pairs;
}

void check_baselines(const Problem& problem, const Setting& root) {
  if (problem.settings.baselines.empty()) return;
  const std::vector<std::string> rules = distinct(problem.pairs, &Pair::rule);
  std::set<bool> kinds;
  for (const Setting& name : root["run"]["baseline"].one_or_many()) {
    const bool is_predictor = std::ranges::find(problem.pairs, rules[name.choice(rules)], &Pair::rule)->is_predictor;
    if (!kinds.insert(is_predictor).second) name.refuse("may name at most one estimator and one predictor");
  }
}

void check_rows(const Problem& problem, std::size_t cells, const Setting& theta) {
  double rows = 0;
  for (const Pair& pair : problem.pairs) rows += static_cast<double>(pair.scoring.loss.components());
  rows *= static_cast<double>(problem.theta.size()) *
          static_cast<double>(
              cells * (problem.settings.measures.size() + std::min<std::size_t>(1, problem.settings.baselines.size())));
  if (rows > kMaxRows)
    theta.refuse(fmt::format("points × cells × rules × losses × measures is {:.0f} rows, and the limit is {:.0f}", rows,
                             kMaxRows));
}

}  // namespace

Study::Study(StudySource source, Registry registry)
    : source_(std::move(source)),
      registry_(std::move(registry)),
      tree_(overridden(source_)),
      sweep_(tree_),
      title_(tree_.find("title") ? Setting{tree_, ""}["title"].text() : source_.file.stem().string()),
      inputs_(std::make_unique<Inputs>(source_.file.parent_path(), std::exchange(source_.inputs, {}))) {}

Study Study::from_file(const std::filesystem::path& file, std::vector<std::string> overrides, Registry registry) {
  return Study({file, read_text(file, kMaxStudyBytes), std::move(overrides)}, std::move(registry));
}

StudySource Study::source() const {
  const auto texts = inputs_->texts();
  return {source_.file, source_.text, source_.overrides, {texts.begin(), texts.end()}};
}

template <class Action>
auto Study::naming_the_cell(std::size_t cell, Action action) const {
  try {
    Value tree = sweep_.resolve(cell);
    Setting{tree, ""}.allow_only({"title", "model", "theta", "estimator", "predictor", "loss", "run"});
    return action(tree);
  } catch (const InputError& error) {
    if (sweep_.keys().empty()) throw;
    throw InputError(fmt::format("{} (with {})", error.what(), describe_cell(sweep_.keys(), sweep_.labels(cell))));
  }
}

BoundCell Study::bind_tree(const Value& tree) const { return CellBinder(tree, registry_, *inputs_).bind(); }

BoundCell Study::bind(std::size_t cell, std::optional<Index> p) const {
  return naming_the_cell(cell, [&](Value& tree) {
    const Value* model = tree.find("model");
    const Value* covariance = model ? model->find("covariance") : nullptr;
    if (p && !(model && model->find("p")) &&
        !(covariance && ArrayReader(*inputs_).size_of({*covariance, "model.covariance"}))) {
      apply_override(tree, fmt::format("model.p={}", *p));
    }
    return bind_tree(tree);
  });
}

std::unique_ptr<PlannedCell> Study::plan(std::size_t cell) const {
  return naming_the_cell(cell, [&](const Value& tree) {
    const Setting root{tree, ""};
    const BoundCell bound = bind_tree(tree);
    const Setting theta = root["theta"];
    ArrayReader arrays(*inputs_);
    auto planned = std::make_unique<PlannedCell>();
    Problem& problem = planned->problem;
    problem = {
        bound.model.product,   bound.model.fingerprint, read_theta(theta, bound.model.product->length(), arrays), {},
        pairs_of(bound, root), bound.settings};
    if (problem.theta.prior_covariance)
      problem.prior_fingerprint = theta["prior_covariance"].value.fingerprint().add(arrays.fingerprint());
    check_baselines(problem, root);
    check_rows(problem, sweep_.cells(), theta);
    try {
      planned->jobs = plan_jobs(problem);
    } catch (const InputError& error) {
      if (problem.settings.method != Method::exact) throw;
      root["run"]["method"].refuse(error.what());
    }
    return planned;
  });
}

}  // namespace riskcurve
