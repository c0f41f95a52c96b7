#include "simulators/report/sweep_axis.hpp"

#include <algorithm>

#include "simulators/study/results.hpp"
#include "simulators/study/sweep.hpp"

namespace riskcurve {

SweepAxis::SweepAxis(const std::vector<std::string>& keys, const std::vector<std::vector<Field>>& labels)
    : label("cell of the sweep"), panel(labels.size()) {
  const auto values_of = [&](std::size_t key) {
    return distinct(labels, [key](const auto& cell) { return cell[key]; }).size();
  };
  std::size_t chosen = 0, most = 1;
  for (std::size_t key = 0; key < keys.size(); ++key) {
    if (!std::ranges::all_of(labels, [key](const auto& cell) { return Value{.scalar = cell[key]}.is_number(); }) ||
        values_of(key) <= most)
      continue;
    chosen = key;
    most = values_of(key);
  }
  numeric = most > 1;
  for (std::size_t cell = 0; cell < labels.size(); ++cell)
    x.push_back(numeric ? Value{.scalar = labels[cell][chosen]}.number() : static_cast<double>(cell + 1));
  if (!numeric) return;
  label = keys[chosen];
  std::vector<std::size_t> others;  // the keys that do not move in step with the chosen one
  for (std::size_t key = 0; key < keys.size(); ++key) {
    if (distinct(labels, [&](const auto& cell) { return std::pair(cell[chosen], cell[key]); }).size() > most)
      others.push_back(key);
  }
  for (std::size_t cell = 0; cell < labels.size(); ++cell) {
    for (const std::size_t key : others)
      panel[cell] += (key == others.front() ? "" : ", ") + describe_cell({keys[key]}, {labels[cell][key]});
  }
}

}  // namespace riskcurve
