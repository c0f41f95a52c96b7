#pragma once

#include <Eigen/Core>
#include <limits>
#include <memory>
#include <utility>
#include <vector>

namespace riskcurve {

using Index = Eigen::Index;
using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// A block's row count is a multiple of this, so that no loop needs a scalar tail at any CPU level.
inline constexpr Index kLaneMultiple = 8;

constexpr Index padded(Index count) { return (count + kLaneMultiple - 1) / kLaneMultiple * kLaneMultiple; }

/// A view of draws: a row (a "lane") for each replication and a column for each coordinate.
using Block = Eigen::Map<Eigen::ArrayXXd, Eigen::Aligned64>;

inline const double* column(const Block& block, Index j) { return block.data() + j * block.rows(); }
inline double* column(Block& block, Index j) { return block.data() + j * block.rows(); }
inline Block columns(Block block, Index first, Index count) { return {column(block, first), block.rows(), count}; }

/// Memory that one thread reuses from block to block.
class Arena {
 private:
  friend class Scratch;
  std::vector<Vector> pages_;
};

/// A stack of temporaries. Pass it by value: what a callee takes is free again when it returns.
class Scratch {
 public:
  explicit Scratch(Arena& arena) : arena_(&arena) {}
  double* lanes(Index count) {
    count = padded(count) + kLaneMultiple;  // the gap keeps equal arrays out of each other's cache sets
    if (end_ - next_ < count) turn_page(count);
    return std::exchange(next_, next_ + count);
  }
  Block block(Index rows, Index cols) { return {lanes(rows * cols), rows, cols}; }

 private:
  void turn_page(Index count);

  Arena* arena_;
  std::size_t pages_used_ = 0;
  double *next_ = nullptr, *end_ = nullptr;
};

/// A block with a lane for each row of `rows`. The padding repeats the last row.
Block block_of(const Matrix& rows, Scratch& scratch);

/// out = Σ_j a_j b_j, in each lane.
void lane_dot(const Block& a, const Block& b, double* out);
void lane_dot(const Block& a, const Vector& b, double* out);

/// Removes from each lane of `v` its part along that lane's orthonormal vectors, which stand side by side in `basis`.
/// Writes the squared length that is left.
void orthogonalise_lanes(const Block& basis, Block v, double* squared_length, Scratch scratch);
void normalise_lanes(const double* squared_length, Block v, Scratch scratch);

/// block − centre, which is `block` itself if the centre is zero.
Block centred_lanes(const Block& block, const Vector& centre, Scratch& scratch);

/// out = block + offset, in each lane.
void add_to_lanes(const Block& block, const Vector& offset, Block out);

}  // namespace riskcurve
