#pragma once

#include <chrono>

#include "core/engine/engine.hpp"
#include "core/engine/routes/route.hpp"

namespace riskcurve {

/// The draws from `first` up to `end` of the whole run, dealt out in turn to the batches.
struct Stretch {
  Index batches, first, end;

  Index first_of(Index batch) const { return (first + batches - 1 - batch) / batches; }
  Index size_of(Index batch) const { return (end + batches - 1 - batch) / batches - first_of(batch); }
};

/// One job at one point of a tile.
struct Unit {
  const Job* job;
  Index point;
  Fingerprint key;
  std::vector<Progress> stretches;
};

/// Does the work of a tile's units, in parallel, and keeps the store up to date.
class TileRunner {
 public:
  TileRunner(const Tile& tile, const RunControl& control) : tile_(tile), control_(control) {}

  /// Appends one stretch to each unit, and finishes those of its batches that `mine` accepts. That is `share` of the
  /// problem.
  void sample(const std::vector<Unit*>& units, const Stretch& stretch, const std::function<bool(Index)>& mine,
              double share);
  /// Gives each unit its values and their error bounds.
  void integrate(const std::vector<Unit*>& units, double share);

 private:
  static constexpr std::size_t kRoutes = 5;
  using Deadline = std::chrono::steady_clock::time_point;

  /// Returns the units that the store could not finish, by route.
  std::array<std::vector<Unit*>, kRoutes> restore(const std::vector<Unit*>& units, const Stretch& stretch,
                                                  const std::function<bool(Index)>& mine);
  void for_each_unit(const std::vector<Unit*>& units, const std::function<void(Unit&)>& task) const;
  void prepare_route(std::size_t index);
  /// Returns the draws made, summed over the units.
  Index advance(const Route& route, const std::vector<Unit*>& units, const Stretch& stretch, Index batch,
                Deadline deadline) const;
  [[noreturn]] void report_bad_draw(const Route& route, const Unit& unit, DrawRange range) const;
  void integrate_point(const Route& route, const std::vector<Unit*>& units) const;
  void save(const Unit& unit, const Stretch& stretch) const;
  bool stopping() const { return control_.stop && control_.stop->load(std::memory_order_relaxed); }

  const Tile& tile_;
  const RunControl& control_;
  std::array<std::unique_ptr<Route>, kRoutes> routes_;  // made when first needed
};

}  // namespace riskcurve
