#pragma once

#include "core/engine/tile_runner.hpp"

namespace riskcurve {

/// The rows of one point. Under a tolerance each is kept as it stood when it first met it.
class PointRows {
 public:
  /// `keys` has that of each job's saved work at this point.
  PointRows(const Tile& tile, Index point, std::size_t cell, const std::vector<Fingerprint>& keys);

  /// The units that an unsettled row needs.
  void collect_open(std::vector<Unit*>& open);
  /// From the work so far.
  void update();
  void move_into(std::vector<Row>& rows);

 private:
  struct Source {
    std::size_t job, estimate;
  };
  struct Pending {
    Row row;
    Source own;
    std::optional<Source> baseline;
    bool settled = false;
  };

  std::vector<bool> needed_units() const;

  const Tile& tile_;
  std::vector<Unit> units_;
  std::vector<Pending> rows_;
};

}  // namespace riskcurve
