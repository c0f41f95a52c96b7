#include <set>

#include "core/random/pcg.hpp"
#include "core/random/pcg_lanes.hpp"
#include "core/random/sobol.hpp"
#include "core/random/transforms.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

constexpr Index kDraws = 1 << 18;

Eigen::ArrayXXd normals(const DrawRange& range, Index columns, Purpose purpose = Purpose::noise) {
  Arena arena;
  Scratch scratch(arena);
  Block out = scratch.block(range.count, columns);
  pcg_normals(range, purpose, out, scratch);
  return out;
}

bool mean_is(const Eigen::ArrayXXd& values, double mean, double variance) {
  return agrees({values.mean(), std::sqrt(variance / static_cast<double>(values.size()))}, mean);
}

}  // namespace

TEST_CASE("each lane is pcg-cpp's generator, bit for bit") {
  using Engine = pcg_engines::setseq_rxs_m_xs_64_64;
  std::vector<Engine> engines;
  Bits state{}, increment{};
  for (int lane = 0; lane < kPackSize; ++lane) {
    const std::uint64_t seed = 42 + lane, stream = 54 * lane + 1;
    engines.emplace_back(seed, stream);
    increment[lane] = stream << 1U | 1U;
    state[lane] = (seed + increment[lane]) * 6364136223846793005ULL + increment[lane];
  }
  for (int step = 0; step < 1000; ++step) {
    const Bits word = pcg_step(state, increment);
    for (int lane = 0; lane < kPackSize; ++lane) REQUIRE(word[lane] == engines[lane]());
  }
}

TEST_CASE("normals have the right moments and tails") {
  const Eigen::ArrayXXd z = normals({1, 0, 1, 0, kDraws}, 17);
  CHECK(mean_is(z, 0, 1));
  CHECK(mean_is(z.square(), 1, 2));
  CHECK(mean_is(z.cube(), 0, 15));
  CHECK(mean_is(z.square().square(), 3, 96));
  for (const double cut : {-4.0, -2.0, -0.3, 1.0, 3.0, 4.0}) {
    const double tail = std::erfc(cut / std::numbers::sqrt2) / 2;
    CHECK(mean_is((z > cut).cast<double>(), tail, tail * (1 - tail)));
  }
}

TEST_CASE("columns, lanes, blocks, batches, purposes and seeds are uncorrelated") {
  const Eigen::ArrayXXd z = normals({1, 0, 64, 0, kDraws}, 4);
  const auto independent = [](const Eigen::ArrayXXd& a, const Eigen::ArrayXXd& b) {
    return mean_is(a * b, 0, 1) && mean_is((a.square() - 1) * (b.square() - 1), 0, 4);
  };
  for (const Index j : {1, 2, 3}) CHECK(independent(z.col(0), z.col(j)));
  for (const Index lag : {1, 8, 264, 1 << 16}) CHECK(independent(z.topRows(kDraws - lag), z.bottomRows(kDraws - lag)));
  CHECK(independent(z, normals({1, 1, 64, 0, kDraws}, 4)));
  CHECK(independent(z, normals({2, 0, 64, 0, kDraws}, 4)));
  CHECK(independent(z, normals({1, 0, 64, 0, kDraws}, 4, Purpose::future)));
}

TEST_CASE("a draw depends on its address alone, and seeds share none") {
  CHECK((normals({5, 0, 1, 0, 1024}, 3).bottomRows(8) == normals({5, 0, 1, 1016, 8}, 3)).all());
  std::set<double> seen;
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    const Eigen::ArrayXXd z = normals({seed, 0, 1, 0, 512}, 4);
    seen.insert(z.data(), z.data() + z.size());
  }
  CHECK(seen.size() == 50 * 512 * 4);
}

TEST_CASE("scrambled Sobol' points put one point in each box") {
  Arena arena;
  Scratch scratch(arena);
  Block u = scratch.block(1024, 40);
  Sobol(40).uniforms({3, 7, 32, 0, 1024}, 0, u);
  const auto boxes = [&](Index first, Index second, int across) {
    std::set<std::pair<int, int>> seen;
    for (Index i = 0; i < u.rows(); ++i) seen.emplace(u(i, first) * across, u(i, second) * 1024 / across);
    return seen.size();
  };
  for (Index j = 0; j < u.cols(); ++j) CHECK(boxes(j, 0, 1024) == 1024);
  for (const int across : {2, 32, 256}) CHECK(boxes(0, 1, across) == 1024);
}

TEST_CASE("χ² variates have the right mean and variance") {
  Arena arena;
  Scratch scratch(arena);
  Block z = scratch.block(kDraws, 1), x = scratch.block(kDraws, 1);
  z = normals({9, 0, 1, 0, kDraws}, 1);
  for (const double df : {1.0, 2.5, 40.0, 1e6}) {
    ChiSquare(df).from_normals(z.data(), kDraws, x.data(), scratch);
    CHECK(mean_is(x, df, 2 * df));
    CHECK(mean_is((x - df).square(), 2 * df, 8 * df * df + 48 * df));
  }
}

}  // namespace riskcurve::test
