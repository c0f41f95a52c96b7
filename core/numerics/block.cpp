#include "core/numerics/block.hpp"

#include "core/numerics/pack.hpp"

namespace riskcurve {

namespace {

void add_multiple(const Block& block, double factor, const Vector& offset, Block out) {
  for (Index j = 0; j < block.cols(); ++j) {
    fill(column(out, j), block.rows(),
         [in = column(block, j), shift = factor * offset[j]](Index i) { return load(in + i) + shift; });
  }
}

}  // namespace

void Scratch::turn_page(Index count) {
  constexpr Index kPageSize = 1 << 15;
  if (pages_used_ == arena_->pages_.size()) arena_->pages_.emplace_back();
  Vector& page = arena_->pages_[pages_used_++];
  if (page.size() < count) page.resize(std::max(count, kPageSize));
  next_ = page.data();
  end_ = next_ + page.size();
}

Block block_of(const Matrix& rows, Scratch& scratch) {
  Block block = scratch.block(padded(rows.rows()), rows.cols());
  for (Index j = 0; j < block.cols(); ++j) {
    for (Index i = 0; i < block.rows(); ++i) block(i, j) = rows(std::min(i, rows.rows() - 1), j);
  }
  return block;
}

void lane_dot(const Block& a, const Block& b, double* out) {
  sum_columns(a.rows(), a.cols(), out,
              [a = a.data(), b = b.data()](Index at, Index) { return load(a + at) * load(b + at); });
}

void lane_dot(const Block& a, const Vector& b, double* out) {
  sum_columns(a.rows(), a.cols(), out, [a = a.data(), b = b.data()](Index at, Index j) { return load(a + at) * b[j]; });
}

void orthogonalise_lanes(const Block& basis, Block v, double* squared_length, Scratch scratch) {
  Block overlap = scratch.block(v.rows(), 1);
  for (Index first = 0; first < basis.cols(); first += v.cols()) {
    const Block unit = columns(basis, first, v.cols());
    lane_dot(unit, v, overlap.data());
    v -= unit.colwise() * overlap.col(0);
  }
  lane_dot(v, v, squared_length);
}

void normalise_lanes(const double* squared_length, Block v, Scratch scratch) {
  Block factor = scratch.block(v.rows(), 1);
  fill(factor.data(), v.rows(), [=](Index i) { return 1 / square_root(load(squared_length + i)); });
  v.colwise() *= factor.col(0);
}

Block centred_lanes(const Block& block, const Vector& centre, Scratch& scratch) {
  if (centre.isZero(0)) return block;
  Block out = scratch.block(block.rows(), block.cols());
  add_multiple(block, -1, centre, out);
  return out;
}

void add_to_lanes(const Block& block, const Vector& offset, Block out) { add_multiple(block, 1, offset, out); }

}  // namespace riskcurve
