#include "simulators/study/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/numerics/errors.hpp"
#include "simulators/study/sheet.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

using Path = std::vector<std::string>;

/// The parts of a dotted key, in which `weights[7]` is `weights.7`. Empty if it is no key.
Path split_key(const std::string& key) {
  Path path;
  const bool quoted = key.find_first_of("\"'") != std::string::npos;
  const std::string dotted = replaced(replaced(key, "[", "."), "]", "");
  try {
    const Value parsed = parse_toml((quoted ? key : '"' + replaced(dotted, ".", "\".\"") + '"') + " = 0", "", false);
    for (const Value* at = &parsed; at->is_table() && !at->keys.empty(); at = &at->items.front())
      path.push_back(at->keys.front());
  } catch (const InputError&) {
    path.clear();
  }
  return path;
}

/// Makes the tables on the way. A number in the path is an entry of a list, from 1.
void assign(Value& study, const Path& path, const Value& value) {
  const Setting whole{value, joined(path, ".")};
  Value* at = &study;
  for (const std::string& part : path) {
    if (at->is_list()) {
      const double entry = parse_number(part).value_or(0);
      if (!(entry >= 1 && entry <= static_cast<double>(at->items.size()) && entry == static_cast<int>(entry))) {
        whole.refuse(
            fmt::format("`{}` is not an entry of that list, which has entries 1 to {}", part, at->items.size()));
      }
      at = &at->items[static_cast<std::size_t>(entry) - 1];
      continue;
    }
    if (!at->is_table())
      whole.refuse(fmt::format("the study has a plain value, not a table or a list, where `{}` would go", part));
    if (!at->find(part)) {
      at->keys.push_back(part);
      at->items.push_back({.origin = value.origin, .line = value.line});
    }
    at = at->find(part);
  }
  *at = value;
}

void stop_sweeping(Value& table, const std::string& prefix, const Path& path) {
  for (const std::string& key : std::vector(table.keys)) {
    Value& child = *table.find(key);
    if (child.is_table()) stop_sweeping(child, prefix.empty() && key == "together" ? "" : prefix + key + ".", path);
    if (child.is_table() ? child.keys.empty() : split_key(prefix + key) == path) table.erase(key);
  }
}

}  // namespace

Value parse_argument(const std::string& text, const std::string& origin) {
  // A shell takes the quotes off a word.
  const bool word = !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) && text != "true" &&
                    text != "false" && !parse_number(text);
  const Value parsed =
      parse_toml("value = " + (word ? Value{Value::Type::scalar, text}.inline_toml() : text), origin, false);
  if (parsed.keys.size() != 1) throw InputError(origin + ": must be one value");
  return parsed.items.front();
}

void apply_override(Value& study, const std::string& assignment) {
  const std::string origin = "--set " + assignment;
  const std::size_t equals = assignment.find('=');
  std::string key = assignment.substr(0, equals);
  while (key.ends_with(' ')) key.pop_back();
  Path path = split_key(key);
  if (equals == std::string::npos || path.empty()) throw InputError(origin + ": must be KEY=VALUE, such as model.p=20");
  const Value value = parse_argument(assignment.substr(equals + 1), origin);
  if (path.size() > 2 && path[0] == "sweep" && path[1] != "together")
    path = {"sweep", joined({path.begin() + 1, path.end()}, ".")};
  if (Value* sweep = study.find("sweep")) stop_sweeping(*sweep, "", path);
  if (Value* run = study.find("run"); run && path.size() == 2 && path[0] == "run") {
    if (path[1] == "tolerance") run->erase("replications");
    if (path[1] == "replications") run->erase("tolerance");
  }
  assign(study, path, value);
}

void Sweep::add_axes(const Value& table, const std::string& prefix, std::vector<Axis>& axes) const {
  for (std::size_t i = 0; i < table.keys.size(); ++i) {
    const std::string key = prefix + table.keys[i];
    const Setting setting{table.items[i], "sweep." + key};
    if (setting.value.is_table()) {  // a dotted key without its quotes
      add_axes(setting.value, key + ".", axes);
      continue;
    }
    const Path path = split_key(key);
    if (path.size() < 2 || path[0] == "sweep") setting.refuse(R"(is not a dotted key of the study, such as "model.p")");
    if (!setting.value.is_list() || setting.value.items.empty()) setting.refuse("must be a list of at least one value");
    const Value* owner = base_.find(path[0]) ? base_.find(path[0])->find(path[1]) : nullptr;
    if (path.size() > 2 && !owner && (path[0] == "estimator" || path[0] == "predictor" || path[0] == "loss")) {
      setting.refuse(fmt::format("the study has no {} `{}`{}", path[0], path[1],
                                 suggestion(path[1], base_.find(path[0]) ? base_.find(path[0])->keys : Path())));
    }
    if (const Value* known = owner && path.size() == 4 && path[2] == "parameters" ? owner->find("parameters") : nullptr;
        known && !known->find(path[3])) {
      setting.refuse("is not one of that table's parameters" + suggestion(path[3], known->keys));
    }
    axes.push_back({key, path, setting.value});
  }
}

Sweep::Sweep(const Value& study) : base_(study) {
  const Value* sweep = study.find("sweep");
  if (!sweep) return;
  base_.erase("sweep");
  if (!sweep->is_table()) Setting{*sweep, "sweep"}.refuse("must be a table");
  for (std::size_t i = 0; i < sweep->keys.size(); ++i) {
    const bool together = sweep->keys[i] == "together" && sweep->items[i].is_table();
    std::vector<Axis> axes;
    add_axes(together ? sweep->items[i] : Value{.items = {sweep->items[i]}, .keys = {sweep->keys[i]}}, "", axes);
    for (std::size_t first = 0, last = 0; first < axes.size(); first = last) {
      last = together ? axes.size() : first + 1;
      const std::size_t count = axes[first].values.items.size();
      const Setting setting{axes[first].values, "sweep." + axes[first].key};
      if (count > kMaxCells / cells_) setting.refuse(fmt::format("makes more than the limit of {} cells", kMaxCells));
      std::vector<Fingerprint> steps(count);
      for (Axis& earlier : axes_) earlier.stride *= count;
      for (std::size_t a = first; a < last; ++a) {
        const Setting own{axes[a].values, "sweep." + axes[a].key};
        if (own.value.items.size() != count)
          own.refuse(fmt::format("has {} values, and `{}`, which moves with it, has {}", own.value.items.size(),
                                 axes[first].key, count));
        if (std::ranges::count(axes_, axes[a].path, &Axis::path) > 0) own.refuse("is swept twice");
        for (std::size_t step = 0; step < count; ++step) steps[step].add(own.value.items[step].fingerprint());
        axes_.push_back(axes[a]);
      }
      if (std::set(steps.begin(), steps.end()).size() < count) setting.refuse("has the same value twice");
      cells_ *= count;
    }
  }
}

std::vector<std::string> Sweep::keys() const {
  std::vector<std::string> keys;
  for (const Axis& axis : axes_) keys.push_back(axis.key);
  return keys;
}

std::vector<Field> Sweep::labels(std::size_t cell) const {
  std::vector<Field> labels;
  for (const Axis& axis : axes_) labels.push_back(axis.at(cell).label());
  return labels;
}

Value Sweep::resolve(std::size_t cell) const {
  Value study = base_;
  // Whole values first, so that a swept entry of a swept list is not overwritten.
  std::vector<const Axis*> order;
  for (const Axis& axis : axes_) order.push_back(&axis);
  std::ranges::stable_sort(order, {}, [](const Axis* axis) { return axis->path.size(); });
  for (const Axis* axis : order) assign(study, axis->path, axis->at(cell));
  return study;
}

std::string describe_cell(const std::vector<std::string>& keys, const std::vector<Field>& labels) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < keys.size(); ++i) parts.push_back(keys[i] + " = " + to_text(labels[i]));
  return joined(parts, ", ");
}

}  // namespace riskcurve
