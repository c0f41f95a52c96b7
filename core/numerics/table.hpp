#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/numerics/curve.hpp"

namespace riskcurve {

/// A smooth, costly function of x ≥ 0 as piecewise polynomials, which give vector speed and the derivative.
///
/// The octaves of x + scale are cut into equal pieces, as many as each needs, so the bits of a double find its piece.
class Table final : public Curve {
 public:
  struct Domain {
    double scale = 1;       // below about this x, the function is resolved linearly
    int octaves = 48;       // past scale · 2^octaves the function itself is called
    double size_floor = 0;  // errors are held to about 1e-13 of |f| + size_floor
  };
  Table(std::function<double(double)> function, Domain domain);

  void evaluate(const double* x, Index count, double* value, double* slope, Scratch scratch) const override;
  std::unique_ptr<Curve> rough() const override;

 private:
  static constexpr int kTerms = 7;
  struct alignas(64) Piece {
    double centre;
    std::array<double, kTerms> coefficients;  // of the powers of x − centre
  };

  std::function<double(double)> function_;
  double scale_, limit_, size_floor_;
  std::uint64_t shift_ = 0;             // leaves the bits that tell the finest pieces apart
  std::vector<std::uint32_t> offsets_;  // for each value of those bits, where its piece starts, in doubles
  std::vector<Piece> pieces_;
};

}  // namespace riskcurve
