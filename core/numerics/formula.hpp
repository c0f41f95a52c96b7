#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/numerics/curve.hpp"

namespace riskcurve {

/// A user's formula in one variable. It is held as a list of steps, so it is evaluated on whole blocks, with its exact
/// derivative, and the places where it switches can be found rather than sampled for.
class Formula final : public Curve {
 public:
  static constexpr std::size_t kMaxLength = 2000;

  /// Throws InputError if `text` is not a formula.
  Formula(const std::string& text, const std::string& variable, const std::map<std::string, double>& constants = {});

  void evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const override;
  double operator()(double x) const { return values_at(x).back().value; }
  /// log f(x), also where f itself overflows or underflows. NaN where f is negative.
  double log_at(double x) const;

  struct Analysis {
    Roughness roughness;
    std::vector<double> poles;  // where it is unbounded
  };
  /// Over x > 0, or the whole line.
  Analysis analyse(bool whole_line) const;

  enum class Op {
    constant,
    variable,
    add,
    subtract,
    multiply,
    divide,
    power,
    minimum,
    maximum,
    abs,
    exp,
    log,
    sqrt,
    less,
    less_equal,
    equal
  };
  /// Operands are earlier steps. The last step is the result.
  struct Step {
    Op op;
    int a = 0, b = 0;
    double constant = 0;
  };

 private:
  std::vector<Point> values_at(double x) const;

  std::vector<Step> steps_;
};

}  // namespace riskcurve
