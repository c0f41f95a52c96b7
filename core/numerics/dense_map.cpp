#include "core/numerics/dense_map.hpp"

#include "core/numerics/panels.hpp"
#include "core/numerics/spectrum.hpp"

namespace riskcurve {

std::optional<Operator> DenseMap::root() const {
  return root_.get([this]() -> std::optional<Operator> {
    auto lower = cholesky(entries());
    // A pivot at the level of rounding belongs to a singular matrix.
    if (!lower || !(lower->diagonal().array().square() > 1e-13 * entries().diagonal().array()).all())
      return std::nullopt;
    return stored_matrix(std::move(*lower), {.lower = true, .square = weak_from_this()});
  });
}

const Operator::Eigenbasis& DenseMap::eigenbasis() const {
  return eigenbasis_.get([this] {
    auto [values, vectors] = symmetric_eigen(evaluated(entries()));
    return Operator::Eigenbasis{std::move(values), stored_matrix(std::move(vectors), {.orthogonal = true})};
  });
}

}  // namespace riskcurve
