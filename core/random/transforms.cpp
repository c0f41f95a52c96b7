#include "core/random/transforms.hpp"

#include "core/numerics/memo.hpp"
#include "core/numerics/pack.hpp"
#include "core/numerics/special.hpp"

namespace riskcurve {
namespace {

constexpr double kNormalReach = 9;  // a normal beyond this has probability 1e-19

}  // namespace

void uniforms_to_normals(double* values, Index count, Scratch scratch) {
  // In x = 1/(2·tail) − 1 each halving of the tail is one octave.
  static const Table quantile([](double x) { return normal_upper_quantile(0.5 / (1 + x)); }, {1, 36, 1});
  constexpr Index kStride = 512;
  double* x = scratch.lanes(kStride);
  double* z = scratch.lanes(kStride);
  for (double* u = values; u < values + count; u += kStride) {
    const Index lanes = std::min(kStride, values + count - u);
    fill(x, lanes, [u](Index i) { return 0.5 / at_most(load(u + i), 1 - load(u + i)) - 1; });
    quantile.evaluate(x, lanes, z, nullptr, scratch);
    fill(u, lanes, [u, z](Index i) { return load(u + i) < 0.5 ? -load(z + i) : load(z + i); });
  }
}

ChiSquare::ChiSquare(double df) : df_(df) {
  static Memo<double, Table> tables;
  if (df == 0) return;
  // Two octaves from 8 reach x = 24, past the 2 · kNormalReach that is needed.
  log_ratio_ = tables.get(df, [df] {
    return Table([df](double x) { return std::log(chi_square_at_normal(df, x - kNormalReach) / df); }, {8, 2, 1});
  });
}

void ChiSquare::from_normals(const double* normals, Index count, double* out, Scratch scratch) const {
  if (!log_ratio_) return fill(out, count, [](Index) { return Pack{}; });
  double* x = scratch.lanes(count);
  fill(x, count,
       [normals](Index i) { return at_most(at_least(load(normals + i), -kNormalReach), kNormalReach) + kNormalReach; });
  log_ratio_->evaluate(x, count, out, nullptr, scratch);
  fill(out, count, [out, df = df_](Index i) { return df * exponential(load(out + i)); });
}

}  // namespace riskcurve
