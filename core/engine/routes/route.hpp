#pragma once

#include <span>

#include "core/engine/job.hpp"
#include "core/engine/sums.hpp"
#include "core/random/address.hpp"

namespace riskcurve {

/// Consecutive points of a problem, which are worked on together.
struct Tile {
  const Problem& problem;
  std::span<const Job> jobs;
  Index first, size;

  const Model& model() const { return *problem.model; }
  const ThetaSet& theta() const { return problem.theta; }
  /// The points whose book-keeping is worth a task of its own.
  Index light_grain() const { return 1 + 256 / rows_of_point(jobs); }
  bool is_plain() const { return problem.settings.method == Method::plain; }
};

/// Where each job's columns at each point of a tile are added to. Null means that nothing is wanted there.
class Sink {
 public:
  explicit Sink(const Tile& tile)
      : first_job_(tile.jobs.data()), points_(tile.size), sums_(tile.jobs.size() * tile.size) {}

  Sum* at(const Job* job, Index point) const { return sums_[(job - first_job_) * points_ + point]; }
  void set(const Job* job, Index point, Sum* sums) { sums_[(job - first_job_) * points_ + point] = sums; }
  bool wants(const std::vector<const Job*>& jobs, Index point) const {
    return std::any_of(jobs.begin(), jobs.end(), [&](const Job* job) { return at(job, point) != nullptr; });
  }
  bool wants(const std::vector<const Job*>& jobs) const {
    for (Index point = 0; point < points_; ++point) {
      if (wants(jobs, point)) return true;
    }
    return false;
  }

 private:
  const Job* first_job_;
  Index points_;
  std::vector<Sum*> sums_;
};

/// One way of taking expectations, made ready for some jobs on a tile. Immutable, and shared by all threads.
class Route {
 public:
  virtual ~Route() = default;
  /// The most draws for one call of `sample`.
  virtual Index block_size() const = 0;
  /// Adds the value of each draw.
  virtual void sample(const DrawRange& range, const Sink& sink, Scratch scratch) const = 0;
  /// Adds the expectations themselves, by a quadrature that gets finer with `level`. Only reduced routes can.
  virtual void integrate(int /*level*/, const Sink& /*sink*/, Scratch /*scratch*/) const {}
};

using Jobs = std::vector<const Job*>;

std::unique_ptr<Route> closed_form_route(const Tile& tile, const Jobs& jobs);
std::unique_ptr<Route> radial_route(const Tile& tile, const Jobs& jobs);
std::unique_ptr<Route> coordinate_route(const Tile& tile, const Jobs& jobs);
/// For ray, columns and full jobs together, since they share their draws.
std::unique_ptr<Route> vector_route(const Tile& tile, const Jobs& jobs);

/// The jobs of each estimator, which share its evaluation.
std::vector<Jobs> by_estimator(const Jobs& jobs);

}  // namespace riskcurve
