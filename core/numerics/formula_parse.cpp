// muParser reads the text. It is run once, with callbacks that record steps instead of computing: a value that depends
// on the variable travels through the parser as a NaN whose payload is its step.

#include <fmt/format.h>
#include <muParser.h>

#include <bit>

#include "core/numerics/errors.hpp"
#include "core/numerics/formula.hpp"

namespace riskcurve {
namespace {

using Op = Formula::Op;

constexpr std::uint64_t kStepTag = 0x7ffc'0000'0000'0000;

// muParser's operator callbacks take no context.
thread_local std::vector<Formula::Step>* recording = nullptr;

double record(const Formula::Step& step) {
  recording->push_back(step);
  return std::bit_cast<double>(kStepTag + recording->size() - 1);
}

int step_of(double value) {
  if ((std::bit_cast<std::uint64_t>(value) & kStepTag) != kStepTag) value = record({Op::constant, 0, 0, value});
  return static_cast<int>(std::bit_cast<std::uint64_t>(value) - kStepTag);
}

template <Op op>
double binary(double a, double b) {
  return record({op, step_of(a), step_of(b)});
}

template <Op op>
double unary(double a) {
  const int operand = step_of(a);
  return record({op, operand, operand});
}

template <Op op>
double folded(const double* arguments, int count) {
  double result = arguments[0];
  for (int i = 1; i < count; ++i) result = binary<op>(result, arguments[i]);
  return result;
}

void define_language(mu::Parser& parser) {
  parser.ClearFun();
  parser.ClearConst();
  parser.ClearInfixOprt();
  parser.EnableOptimizer(false);
  parser.EnableBuiltInOprt(false);
  parser.DefineOprt("+", binary<Op::add>, mu::prADD_SUB);
  parser.DefineOprt("-", binary<Op::subtract>, mu::prADD_SUB);
  parser.DefineOprt("*", binary<Op::multiply>, mu::prMUL_DIV);
  parser.DefineOprt("/", binary<Op::divide>, mu::prMUL_DIV);
  parser.DefineOprt("^", binary<Op::power>, mu::prPOW, mu::oaRIGHT);
  parser.DefineOprt("<", binary<Op::less>, mu::prCMP);
  parser.DefineOprt("<=", binary<Op::less_equal>, mu::prCMP);
  parser.DefineOprt("==", binary<Op::equal>, mu::prCMP);
  parser.DefineOprt(
      ">", +[](double a, double b) { return binary<Op::less>(b, a); }, mu::prCMP);
  parser.DefineOprt(
      ">=", +[](double a, double b) { return binary<Op::less_equal>(b, a); }, mu::prCMP);
  parser.DefineOprt(
      "!=", +[](double a, double b) { return binary<Op::subtract>(1, binary<Op::equal>(a, b)); }, mu::prCMP);
  parser.DefineInfixOprt(
      "-", +[](double a) { return binary<Op::multiply>(-1, a); }, mu::prINFIX, false);
  parser.DefineInfixOprt(
      "+", +[](double a) { return a; }, mu::prINFIX, false);
  parser.DefineFun("min", folded<Op::minimum>, false);
  parser.DefineFun("max", folded<Op::maximum>, false);
  parser.DefineFun("abs", unary<Op::abs>, false);
  parser.DefineFun("exp", unary<Op::exp>, false);
  parser.DefineFun("log", unary<Op::log>, false);
  parser.DefineFun("sqrt", unary<Op::sqrt>, false);
}

/// `1 < S < 3` would silently mean `(1 < S) < 3`, which is always 1.
bool chains_comparisons(const std::string& text) {
  std::vector<bool> compared{false};
  for (const char c : text) {
    if (c == '(') compared.push_back(false);
    if (c == ')' && compared.size() > 1) compared.pop_back();
    if (c == ',') compared.back() = false;
    if (c != '<' && c != '>') continue;
    if (compared.back()) return true;
    compared.back() = true;
  }
  return false;
}

}  // namespace

Formula::Formula(const std::string& text, const std::string& variable, const std::map<std::string, double>& constants) {
  if (text.size() > kMaxLength) throw InputError(fmt::format("a formula may have at most {} characters", kMaxLength));
  if (text.find_first_of("?:\"") != std::string::npos) {
    throw InputError("a formula has no `?`, `:` or quotes; a comparison is worth 1 or 0, as in `S * (S < 9)`");
  }
  if (chains_comparisons(text)) throw InputError("comparisons cannot be chained; write `(a < x) * (x < b)`");
  std::string names = variable;
  for (const auto& [name, value] : constants) names += ", " + name;
  recording = &steps_;
  try {
    mu::Parser parser;
    define_language(parser);
    double argument = record({Op::variable});
    parser.DefineVar(variable, &argument);
    for (const auto& [name, value] : constants) parser.DefineConst(name, value);
    parser.SetExpr(text);
    const int result = step_of(parser.Eval());
    if (parser.GetNumResults() != 1)
      throw InputError("a comma only separates the arguments of min and max; write 0.5, not 0,5");
    steps_.resize(result + 1);
  } catch (const mu::ParserError& error) {
    throw InputError(fmt::format("cannot read the formula: {} (it may use {})", error.GetMsg(), names));
  }
  for (Step& step : steps_) {
    if (step.op == Op::constant || step.op == Op::variable) continue;
    if (steps_[step.a].op != Op::constant || steps_[step.b].op != Op::constant) continue;
    step = {Op::constant, 0, 0, values_at(0)[&step - steps_.data()].value};
  }
}

}  // namespace riskcurve
