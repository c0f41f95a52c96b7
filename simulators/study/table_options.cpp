#include "simulators/study/table_options.hpp"

#include "core/numerics/errors.hpp"

namespace riskcurve {

bool TableOptions::is_text(const std::string& key, const std::string& text) {
  if (!has(key) || !table_[key].value.text()) return false;
  table_[key].choice({text});
  return true;
}

Vector TableOptions::vector(const std::string& key, Index length) {
  return has(key) ? arrays_.vector(table_[key], length) : Vector::Zero(length);
}

Operator TableOptions::matrix(const std::string& key, Index size, Definite need) {
  return has(key) ? arrays_.matrix(table_[key], size, need) : Operator::identity(size);
}

Formula TableOptions::formula(const std::string& key, const std::string& variable,
                              std::map<std::string, double> constants) {
  if (has("parameters")) {
    const Setting parameters = table_["parameters"];
    if (!parameters.value.is_table()) parameters.refuse("must be a table, such as { b = 2 }");
    for (const std::string& name : parameters.value.keys) {
      if (name == variable || !constants.emplace(name, parameters[name].number()).second)
        parameters[name].refuse("is a name that the formula already has");
    }
  }
  const Setting setting = table_[key];
  const std::string text = setting.value.is_number() ? to_text(setting.number()) : setting.text();
  try {
    return {text, variable, constants};
  } catch (const InputError& error) {
    setting.refuse(error.what());
  }
}

Target TableOptions::target(const std::string& key, const Model& model, const std::string& fallback) {
  if (has(key)) return arrays_.target(table_[key], model);
  const Value value{Value::Type::scalar, fallback.empty() ? Field(0.0) : Field(fallback), {}, {}, table_.value.origin,
                    table_.value.line};
  return arrays_.target({value, table_.key + "." + key}, model);
}

std::vector<Target> TableOptions::targets(const std::string& key, const Model& model) {
  const Setting list = table_[key];
  if (!list.value.is_list() || list.value.items.empty())
    list.refuse(R"(must be a list of targets, such as [0, "mean"])");
  std::vector<Target> targets;
  for (const Setting& item : list.one_or_many()) targets.push_back(arrays_.target(item, model));
  return targets;
}

std::shared_ptr<const Estimator> TableOptions::estimator(const std::string& key) {
  const auto found = find_estimator_(table_[key]);
  fingerprint_.add(found.fingerprint);
  return found.product;
}

void TableOptions::refuse(const std::string& key, const std::string& reason) const {
  Setting{has(key) ? table_[key].value : table_.value, table_.key + "." + key}.refuse(reason);
}

}  // namespace riskcurve
