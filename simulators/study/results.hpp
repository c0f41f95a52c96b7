#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "core/engine/row.hpp"
#include "simulators/study/frame.hpp"

namespace riskcurve {

/// All that is needed to make a study again.
struct StudySource {
  std::filesystem::path file;  // names it in messages, and places its input files; empty if a program made the text
  std::string text;
  std::vector<std::string> overrides;
  std::map<std::string, std::string> inputs;  // files' text, by their names in the study
};

/// What a verdict or a picture must know of a rule under a loss, beyond its rows.
struct PairFacts {
  std::string rule, loss;
  bool is_predictor = false;
  /// Whether it is the MLE, or a predictor built on it.
  bool is_flat = false;
  /// The constant risk of the MLE or the flat predictor, which is the minimax value. One for each component.
  std::vector<double> minimax;
  bool all_on_target = false;
  /// Whether the risk depends on θ in a way that the points did not vary.
  bool other_directions = false;
  /// Its numerical error, as a fraction of its risk. No smaller difference means anything.
  double resolution = 0;
};

/// A cell's pairs, in the order of its rows.
class PairList {
 public:
  PairList() = default;
  explicit PairList(std::vector<PairFacts> pairs);

  const std::vector<PairFacts>& all() const { return pairs_; }
  /// `loss` may name a component, as NAME[i,j].
  const PairFacts& find(std::string_view rule, std::string_view loss) const;

 private:
  std::pair<std::string_view, std::string_view> name_at(std::size_t i) const {
    return {pairs_[i].rule, pairs_[i].loss};
  }

  std::vector<PairFacts> pairs_;
  std::vector<std::ptrdiff_t> by_name_;
};

struct CellFacts {
  std::vector<Field> labels;
  std::string method;
  std::uint64_t seed = 0;
  std::optional<double> tolerance;
  std::vector<std::string> baselines;
  /// "ray", "points" or "prior", and the θ themselves as TOML.
  std::string theta_form, theta;
  PairList pairs;
};

struct Results {
  std::string title;
  StudySource source;
  std::string resolved;  // the study with its overrides, as TOML
  std::string identity;  // a hash of all that the numbers depend on
  std::vector<std::string> swept_keys;
  std::vector<CellFacts> cells;
  std::vector<Row> rows;
  double seconds = 0;

  /// The columns of risk.csv. It refers to these results.
  Frame frame() const;
};

/// The rows of one rule, loss and measure in one cell, by point.
struct Series {
  std::size_t cell;
  std::string rule, loss;
  Measure measure;
  std::vector<const Row*> rows;

  /// For the loss NAME[i,j] of a matrix loss.
  bool is_component() const { return loss.find('[') != std::string::npos; }
  /// With i ≠ j it is no loss, and smaller is not better.
  bool is_cross_term() const;
};

/// In the order of the table.
std::vector<Series> series_of_cell(const Results& results, std::size_t cell);
std::vector<std::vector<Series>> series_by_cell(const Results& results);

/// Each value of `key(item)` once, in order of first appearance.
template <class Items, class Key>
auto distinct(const Items& items, Key key) {
  using Result = std::decay_t<decltype(std::invoke(key, *items.begin()))>;
  std::vector<Result> values;
  std::map<Result, bool> seen;
  for (const auto& item : items) {
    if (seen.emplace(std::invoke(key, item), true).second) values.push_back(std::invoke(key, item));
  }
  return values;
}

}  // namespace riskcurve
