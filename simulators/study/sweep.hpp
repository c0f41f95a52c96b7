#pragma once

#include "simulators/study/value.hpp"

namespace riskcurve {

/// A TOML value from the command line, where a word needs no quotes.
Value parse_argument(const std::string& text, const std::string& origin);

/// Applies one KEY=VALUE from the command line. A key that is set is no longer swept.
void apply_override(Value& study, const std::string& assignment);

/// The cells of a study: the Cartesian product of its swept keys, with the first varying slowest.
class Sweep {
 public:
  static constexpr std::size_t kMaxCells = 1'000'000;

  explicit Sweep(const Value& study);

  std::size_t cells() const { return cells_; }
  std::vector<std::string> keys() const;
  std::vector<Field> labels(std::size_t cell) const;
  /// The study with that cell's values in place, and no [sweep].
  Value resolve(std::size_t cell) const;

 private:
  struct Axis {
    std::string key;
    std::vector<std::string> path;
    Value values;
    std::size_t stride = 1;

    const Value& at(std::size_t cell) const { return values.items[cell / stride % values.items.size()]; }
  };
  void add_axes(const Value& table, const std::string& prefix, std::vector<Axis>& axes) const;

  Value base_;
  std::vector<Axis> axes_;
  std::size_t cells_ = 1;
};

/// "key = value, …", for messages and headings.
std::string describe_cell(const std::vector<std::string>& keys, const std::vector<Field>& labels);

}  // namespace riskcurve
