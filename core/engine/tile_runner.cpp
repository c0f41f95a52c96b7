#include "core/engine/tile_runner.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/numerics/errors.hpp"
#include "core/numerics/panels.hpp"

namespace riskcurve {
namespace {

constexpr auto kSaveInterval = std::chrono::seconds(2);
constexpr Stretch kQuadrature{2, 0, 2};  // a value and an error bound, stored as two batches of one draw

/// Jobs with costly calls have a vector route of their own, so that their longer blocks change no other job's sums.
std::size_t route_index(const Job& job) {
  return static_cast<std::size_t>(std::min(job.route, RouteKind::ray)) +
         (job.route >= RouteKind::ray && job.costly_calls() ? 1 : 0);
}

Fingerprint key_of(const Unit& unit, const Stretch& stretch) {
  return Fingerprint(unit.key).add(static_cast<double>(stretch.first)).add(static_cast<double>(stretch.end));
}

bool all_finite(const Sum* sums, Index count) {
  return std::all_of(sums, sums + count, [](const Sum& sum) { return std::isfinite(sum.squares); });
}

Arena& thread_arena() {
  thread_local Arena arena;
  return arena;
}

}  // namespace

void TileRunner::for_each_unit(const std::vector<Unit*>& units, const std::function<void(Unit&)>& task) const {
  for_each_task(
      std::ssize(units), [&](Index i) { task(*units[i]); }, tile_.light_grain() * std::ssize(tile_.jobs));
}

void TileRunner::prepare_route(std::size_t index) {
  if (routes_[index]) return;
  Jobs jobs;
  for (const Job& job : tile_.jobs) {
    if (job.needs_work() && route_index(job) == index) jobs.push_back(&job);
  }
  constexpr std::array kMakers{closed_form_route, radial_route, coordinate_route, vector_route, vector_route};
  routes_[index] = kMakers[index](tile_, jobs);
}

std::array<std::vector<Unit*>, TileRunner::kRoutes> TileRunner::restore(const std::vector<Unit*>& units,
                                                                        const Stretch& stretch,
                                                                        const std::function<bool(Index)>& mine) {
  std::array<std::vector<Unit*>, kRoutes> unfinished;
  for_each_unit(units, [&](Unit& unit) {
    Progress& progress = unit.stretches.emplace_back(stretch.batches, unit.job->columns);
    if (control_.store) control_.store->load(key_of(unit, stretch), progress);
  });
  for (Unit* unit : units) {
    const Progress& progress = unit->stretches.back();
    Index batch = 0;
    while (batch < stretch.batches && (progress.done[batch] == stretch.size_of(batch) || !mine(batch))) ++batch;
    if (batch == stretch.batches) continue;
    if (control_.only_stored) {
      throw InputError(fmt::format("the saved work lacks `{}` under `{}` at point {}", unit->job->pair->rule,
                                   unit->job->pair->loss, tile_.first + unit->point + 1));
    }
    unfinished[route_index(*unit->job)].push_back(unit);
  }
  for (std::size_t index = 0; index < kRoutes; ++index) {
    if (!unfinished[index].empty()) prepare_route(index);
  }
  return unfinished;
}

void TileRunner::save(const Unit& unit, const Stretch& stretch) const {
  if (control_.store) control_.store->save(key_of(unit, stretch), unit.stretches.back());
}

void TileRunner::sample(const std::vector<Unit*>& units, const Stretch& stretch, const std::function<bool(Index)>& mine,
                        double share) {
  const auto unfinished = restore(units, stretch, mine);
  std::vector<std::pair<std::size_t, Index>> tasks;  // a route and a batch
  std::atomic<Index> left = 0;
  for (Index batch = 0; batch < stretch.batches; ++batch) {
    for (std::size_t index = 0; index < kRoutes && mine(batch); ++index) {
      if (!unfinished[index].empty()) tasks.emplace_back(index, batch);
      for (const Unit* unit : unfinished[index]) left += stretch.size_of(batch) - unit->stretches.back().done[batch];
    }
  }
  const double share_of_draw = share / static_cast<double>(std::max<Index>(left, 1));
  if (left == 0 && control_.advanced) control_.advanced(share);
  while (left > 0) {
    const Deadline deadline = std::chrono::steady_clock::now() + kSaveInterval;
    std::array<std::atomic<bool>, kRoutes> moved{};
    for_each_task(static_cast<Index>(tasks.size()), [&](Index task) {
      const auto [index, batch] = tasks[task];
      const Index made = advance(*routes_[index], unfinished[index], stretch, batch, deadline);
      if (made == 0) return;
      left -= made;
      moved[index] = true;
      if (control_.advanced) control_.advanced(share_of_draw * static_cast<double>(made));
    });
    for (std::size_t index = 0; index < kRoutes; ++index) {
      if (moved[index]) for_each_unit(unfinished[index], [&](const Unit& unit) { save(unit, stretch); });
    }
    if (stopping()) throw Interrupted();
  }
}

Index TileRunner::advance(const Route& route, const std::vector<Unit*>& units, const Stretch& stretch, Index batch,
                          Deadline deadline) const {
  const auto done = [batch](Unit* unit) -> std::int64_t& { return unit->stretches.back().done[batch]; };
  const auto may_go_on = [&] { return !stopping() && std::chrono::steady_clock::now() < deadline; };
  Index made = 0;
  // Units restored from an earlier run may stand at different draws. Those furthest behind go first, until they catch
  // up.
  while (may_go_on()) {
    const Index start = done(*std::ranges::min_element(units, {}, done));
    Index goal = stretch.size_of(batch);
    if (start == goal) break;
    std::vector<Unit*> behind;
    std::vector<Sum> sums;  // this thread's own copy, so that neighbouring batches share no cache line
    for (Unit* unit : units) {
      if (done(unit) > start) goal = std::min<Index>(goal, done(unit));
      if (done(unit) > start) continue;
      behind.push_back(unit);
      sums.insert(sums.end(), unit->stretches.back().batch(batch), unit->stretches.back().batch(batch + 1));
    }
    Sink sink(tile_);
    for (Sum* next = sums.data(); const Unit* unit : behind)
      sink.set(unit->job, unit->point, std::exchange(next, next + unit->job->columns));
    Index at = start;
    do {
      const DrawRange range{tile_.problem.settings.seed, batch, stretch.batches, stretch.first_of(batch) + at,
                            std::min(route.block_size(), goal - at)};
      route.sample(range, sink, Scratch(thread_arena()));
      if (!all_finite(sums.data(), static_cast<Index>(sums.size()))) {
        report_bad_draw(
            route,
            **std::ranges::find_if(
                behind, [&](Unit* unit) { return !all_finite(sink.at(unit->job, unit->point), unit->job->columns); }),
            range);
      }
      at += range.count;
    } while (at < goal && may_go_on());
    for (Unit* unit : behind) {
      std::copy_n(sink.at(unit->job, unit->point), unit->job->columns, unit->stretches.back().batch(batch));
      done(unit) = at;
      made += at - start;
    }
  }
  return made;
}

void TileRunner::report_bad_draw(const Route& route, const Unit& unit, DrawRange range) const {
  Index good = 0, bad = range.count;  // so many draws from the start of the block are all finite, and are not
  while (bad - good > 1) {
    std::vector<Sum> sums(unit.job->columns);
    Sink sink(tile_);
    sink.set(unit.job, unit.point, sums.data());
    range.count = (good + bad) / 2;
    route.sample(range, sink, Scratch(thread_arena()));
    (all_finite(sums.data(), unit.job->columns) ? good : bad) = range.count;
  }
  throw RunError(
      fmt::format("the rule `{}` gives NaN or an overflow under the loss `{}` at point {}, in draw {} of seed {}; the "
                  "same command meets the same draw again",
                  unit.job->pair->rule, unit.job->pair->loss, tile_.first + unit.point + 1, range.replication(good) + 1,
                  range.seed));
}

void TileRunner::integrate(const std::vector<Unit*>& units, double share) {
  const auto unfinished = restore(units, kQuadrature, [](Index) { return true; });
  std::map<std::pair<std::size_t, Index>, std::vector<Unit*>> by_point;
  for (const auto& of_route : unfinished) {
    for (Unit* unit : of_route) by_point[{route_index(*unit->job), unit->point}].push_back(unit);
  }
  const std::vector<std::pair<std::pair<std::size_t, Index>, std::vector<Unit*>>> tasks(by_point.begin(),
                                                                                        by_point.end());
  if (tasks.empty() && control_.advanced) control_.advanced(share);
  for_each_task(static_cast<Index>(tasks.size()), [&](Index task) {
    if (stopping()) return;
    integrate_point(*routes_[tasks[task].first.first], tasks[task].second);
    for (const Unit* unit : tasks[task].second) save(*unit, kQuadrature);
    if (control_.advanced) control_.advanced(share / static_cast<double>(tasks.size()));
  });
  if (stopping()) throw Interrupted();
}

/// Refines each unit until two levels agree. Their distance bounds the finer one's error.
void TileRunner::integrate_point(const Route& route, const std::vector<Unit*>& units) const {
  constexpr int kLastLevel = 6;
  std::vector<Unit*> open = units;
  for (int level = 0; level <= kLastLevel && !open.empty(); ++level) {
    Sink sink(tile_);
    for (Unit* unit : open) {
      Progress& result = unit->stretches.back();
      std::copy_n(result.batch(0), result.columns(), result.batch(1));
      std::fill_n(result.batch(0), result.columns(), Sum{0});
      sink.set(unit->job, unit->point, result.batch(0));
    }
    route.integrate(level, sink, Scratch(thread_arena()));
    std::erase_if(open, [&](Unit* unit) {
      Progress& result = unit->stretches.back();
      const Job& job = *unit->job;
      bool settled = level > 0;
      for (Index c = 0; c < result.columns(); ++c) {
        const double value = result.batch(0)[c].sum, error = std::abs(value - result.batch(1)[c].sum);
        if (!std::isfinite(value)) {
          throw RunError(fmt::format("the rule `{}` gives NaN or an overflow under the loss `{}` at point {}",
                                     job.pair->rule, job.pair->loss, tile_.first + unit->point + 1));
        }
        result.batch(1)[c].sum = error;
        settled = settled && error <= 1e-9 * std::max(std::abs(value), 0.1 * job.mle_risks.cwiseAbs().maxCoeff());
      }
      result.done = {1, 1};
      return settled;
    });
  }
}

}  // namespace riskcurve
