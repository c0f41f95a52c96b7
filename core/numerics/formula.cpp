#include "core/numerics/formula.hpp"

#include "core/numerics/pack.hpp"

namespace riskcurve {
namespace {

using Op = Formula::Op;

template <class T>
struct Dual {
  T value, slope;
};

// A pack takes the vector function where that is exact, and otherwise the C library's, lane by lane.
double exp_of(double x) { return std::exp(x); }
double log_of(double x) { return std::log(x); }
double root_of(double x) { return std::sqrt(x); }
double power_of(double x, double y) { return std::pow(x, y); }
Pack root_of(Pack x) { return square_root(x); }

Pack exp_of(Pack x) {
  if (!any_lane(magnitude(x) > 700)) return exponential(x);
  for (int i = 0; i < kPackSize; ++i) x[i] = std::exp(x[i]);
  return x;
}

bool all_ordinary(Pack x) { return !any_lane(~((x > 1e-300) & (x < 1e300))); }

Pack log_of(Pack x) {
  if (all_ordinary(x)) return logarithm(x);
  for (int i = 0; i < kPackSize; ++i) x[i] = std::log(x[i]);
  return x;
}

Pack power_of(Pack x, Pack y) {
  if (const double whole = y[0]; whole >= 1 && whole <= 16 && whole == std::floor(whole) && !any_lane(y != whole)) {
    Pack power = x;
    for (int i = 1; i < whole; ++i) power *= x;
    return power;
  }
  if (all_ordinary(x)) return exp_of(y * logarithm(x));
  for (int i = 0; i < kPackSize; ++i) x[i] = std::pow(x[i], y[i]);
  return x;
}

/// The value and derivative of one operation, for a number or a pack. A NaN operand always gives NaN.
template <Op op, class T>
[[gnu::always_inline]] inline Dual<T> operate(Dual<T> a, Dual<T> b) {
  const T zero{};
  const auto chained = [&](T inner, T outer) { return inner == 0 ? zero : inner * outer; };  // a constant has no pole
  const auto pick = [&](auto first) {
    return Dual<T>{b.value != b.value ? b.value : (first ? a.value : (a.value != a.value ? a.value : b.value)),
                   first ? a.slope : b.slope};
  };
  const auto truth = [&](auto holds) {
    const T unknown = zero + kNaN;
    return Dual<T>{a.value != a.value ? unknown : (b.value != b.value ? unknown : (holds ? zero + 1 : zero)), zero};
  };
  if constexpr (op == Op::add) return {a.value + b.value, a.slope + b.slope};
  if constexpr (op == Op::subtract) return {a.value - b.value, a.slope - b.slope};
  if constexpr (op == Op::multiply) return {a.value * b.value, a.slope * b.value + a.value * b.slope};
  if constexpr (op == Op::divide) {
    const T ratio = a.value / b.value;
    return {ratio, (a.slope - ratio * b.slope) / b.value};
  }
  if constexpr (op == Op::power) {
    const T value = power_of(a.value, b.value);
    const T lowered =
        a.value != 0 ? value / a.value : (b.value > 1 ? zero : (b.value == 1 ? zero + 1 : zero + kInfinity));
    return {value,
            chained(a.slope, b.value * lowered) + chained(b.slope, value * log_of(b.slope == 0 ? zero + 1 : a.value))};
  }
  if constexpr (op == Op::minimum) return pick(a.value <= b.value);
  if constexpr (op == Op::maximum) return pick(a.value >= b.value);
  if constexpr (op == Op::abs) return {a.value < 0 ? -a.value : a.value, a.value < 0 ? -a.slope : a.slope};
  if constexpr (op == Op::exp) {
    const T value = exp_of(a.value);
    return {value, value * a.slope};
  }
  if constexpr (op == Op::log) return {log_of(a.value), chained(a.slope, 1 / a.value)};
  if constexpr (op == Op::sqrt) {
    const T value = root_of(a.value);
    return {value, chained(a.slope, 0.5 / value)};
  }
  if constexpr (op == Op::less) return truth(a.value < b.value);
  if constexpr (op == Op::less_equal) return truth(a.value <= b.value);
  if constexpr (op == Op::equal) return truth(a.value == b.value);
}

/// Calls `visit.operator()<op>()`, so that the choice is made outside the loop over lanes.
template <Op candidate = Op::add, class Visit>
void dispatch(Op op, Visit visit) {
  if (op == candidate) {
    visit.template operator()<candidate>();
  } else if constexpr (candidate != Op::equal) {
    dispatch<static_cast<Op>(static_cast<int>(candidate) + 1)>(op, visit);
  }
}

/// sign · e^log: a number of any size.
struct Huge {
  double sign, log;
  static Huge of(double x) { return {x < 0 ? -1.0 : 1.0, std::log(std::abs(x))}; }
  double value() const { return sign * std::exp(log); }
  Huge operator-() const { return {-sign, log}; }
  Huge operator+(Huge other) const {
    if (log < other.log) return other + *this;
    return other.log == -kInfinity ? *this
                                   : Huge{sign, log + std::log1p(sign * other.sign * std::exp(other.log - log))};
  }
  bool positive() const { return sign > 0 && log > -kInfinity; }
};

Huge operate_huge(const Formula::Step& step, Huge a, Huge b, double x) {
  switch (step.op) {
    case Op::constant:
      return Huge::of(step.constant);
    case Op::variable:
      return Huge::of(x);
    case Op::add:
      return a + b;
    case Op::subtract:
      return a + -b;
    case Op::multiply:
      return {a.sign * b.sign, a.log + b.log};
    case Op::divide:
      return {a.sign * b.sign, a.log - b.log};
    case Op::power:
      return {a.sign < 0 ? std::pow(-1.0, static_cast<float>(b.value())) : 1, a.log * b.value()};
    case Op::minimum:
      return (a + -b).positive() ? b : a;
    case Op::maximum:
      return (a + -b).positive() ? a : b;
    case Op::abs:
      return {1, a.log};
    case Op::exp:
      return {1, a.value()};
    case Op::log:
      return Huge::of(a.sign > 0 ? a.log : kNaN);
    case Op::sqrt:
      return {1, (-a).positive() ? kNaN : a.log / 2};
    case Op::less:
      return Huge::of(static_cast<double>((b + -a).positive()));
    case Op::less_equal:
      return Huge::of(static_cast<double>(!(a + -b).positive()));
    case Op::equal:
      break;
  }
  return Huge::of(static_cast<double>((a + -b).log == -kInfinity));
}

}  // namespace

std::vector<Curve::Point> Formula::values_at(double x) const {
  std::vector<Point> values;
  values.reserve(steps_.size());
  for (const Step& step : steps_) {
    Dual<double> result = step.op == Op::variable ? Dual<double>{x, 1} : Dual<double>{step.constant, 0};
    dispatch(step.op, [&]<Op op>() {
      result = operate<op, double>({values[step.a].value, values[step.a].slope},
                                   {values[step.b].value, values[step.b].slope});
    });
    values.push_back({result.value, result.slope});
  }
  return values;
}

void Formula::evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const {
  constexpr Index kStride = 128;  // lanes at a time, so that every step's values stay in the first cache
  const auto size = static_cast<Index>(steps_.size());
  Block values = scratch.block(kStride, size);
  Block slopes = scratch.block(kStride, size);
  for (Index first = 0; first < count; first += kStride) {
    const Index lanes = std::min(kStride, count - first);
    for (Index s = 0; s < size; ++s) {
      const Step& step = steps_[s];
      double* out = s + 1 == size ? value + first : column(values, s);
      double* out_slope = s + 1 == size && slope ? slope + first : column(slopes, s);
      if (step.op == Op::variable) fill(out, lanes, [&](Index i) { return load(x + first + i); });
      if (step.op == Op::constant && (first == 0 || s + 1 == size))
        fill(out, lanes, [c = step.constant](Index) { return splat(c); });
      if (slope && step.op <= Op::variable)
        fill(out_slope, lanes, [one = step.op == Op::variable](Index) { return splat(one ? 1 : 0); });
      dispatch(step.op, [&]<Op op>() {
        const double *a = column(values, step.a), *b = column(values, step.b);
        const double *a_slope = column(slopes, step.a), *b_slope = column(slopes, step.b);
        if (!slope)
          return fill(out, lanes, [=](Index i) {
            return operate<op, Pack>({load(a + i), Pack{}}, {load(b + i), Pack{}}).value;
          });
        fill(out, lanes, [=](Index i) {
          const auto result = operate<op, Pack>({load(a + i), load(a_slope + i)}, {load(b + i), load(b_slope + i)});
          store(out_slope + i, result.slope);
          return result.value;
        });
      });
    }
  }
}

double Formula::log_at(double x) const {
  if (const double plain = (*this)(x); plain > 1e-250 && plain < 1e250) return std::log(plain);
  std::vector<Huge> values(steps_.size());
  for (std::size_t s = 0; s < steps_.size(); ++s)
    values[s] = operate_huge(steps_[s], values[steps_[s].a], values[steps_[s].b], x);
  return (-values.back()).positive() ? kNaN : values.back().log;
}

}  // namespace riskcurve
