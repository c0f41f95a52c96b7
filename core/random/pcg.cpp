#include "core/random/pcg.hpp"

#include "core/random/pcg_lanes.hpp"

namespace riskcurve {
namespace {

/// The streams of a block's lanes.
class LaneStreams {
 public:
  LaneStreams(const DrawRange& range, Purpose purpose, Index lanes, Scratch& scratch)
      : states_(scratch.lanes(lanes)), increments_(scratch.lanes(lanes)) {
    for (Index i = 0; i < lanes; i += kPackSize) {
      Bits replications{};
      for (int lane = 0; lane < kPackSize; ++lane) replications[lane] = range.replication(i + lane);
      const StreamAddress address(range.seed, purpose, replications);
      store(states_ + i, from_bits(address.state));
      store(increments_ + i, from_bits(address.increment));
    }
  }

  [[gnu::always_inline]] Bits next(Index lane) const {
    Bits state = bits_of(load(states_ + lane));
    const Bits word = pcg_step(state, bits_of(load(increments_ + lane)));
    store(states_ + lane, from_bits(state));
    return word;
  }

 private:
  double *states_, *increments_;
};

/// Box–Muller. The angle is drawn within one quadrant, and two spare bits turn it into the others.
[[gnu::always_inline]] inline void box_muller(Pack length, Bits word, double* first, double* second) {
  constexpr auto kSine = inverse_factorials<7>(1, 2, -1);
  constexpr auto kCosine = inverse_factorials<8>(0, 2, -1);
  const Pack radius = from_bits(bits_of(length) ^ (word << 63U));
  const Pack angle = (open_uniform(word) - 0.5) * (std::numbers::pi / 2);
  const Pack sine = radius * angle * polynomial(angle * angle, kSine);
  const Pack cosine = radius * polynomial(angle * angle, kCosine);
  const auto turned = (word & 2U) == 0;
  store(first, turned ? sine : cosine);
  store(second, turned ? cosine : sine);
}

}  // namespace

void pcg_normals(const DrawRange& range, Purpose purpose, Block out, Scratch scratch) {
  const Index lanes = out.rows();
  const LaneStreams streams(range, purpose, lanes, scratch);
  // Three stages, each a pair of columns ahead of the next. Their chains are short and independent, so the CPU overlaps
  // the integer work, the divider and the polynomials.
  double *uniforms = scratch.lanes(lanes), *new_words = scratch.lanes(lanes), *radii = scratch.lanes(lanes),
         *words = scratch.lanes(lanes), *spare = scratch.lanes(lanes);
  const auto draw = [=](Index i) __attribute__((always_inline)) {
    store(uniforms + i, open_uniform(streams.next(i)));
    store(new_words + i, from_bits(streams.next(i)));
  };
  const auto measure = [=](Index i) __attribute__((always_inline)) {
    store(radii + i, square_root(-2 * logarithm(load(uniforms + i))));
    store(words + i, load(new_words + i));
  };
  for (Index i = 0; i < lanes && out.cols() > 0; i += kPackSize) draw(i);
  for (Index i = 0; i < lanes && out.cols() > 0; i += kPackSize) {
    measure(i);
    draw(i);
  }
  for (Index j = 0; j < out.cols(); j += 2) {
    double *first = column(out, j), *second = j + 1 < out.cols() ? column(out, j + 1) : spare;
    const bool more = j + 2 < out.cols();
    for (Index i = 0; i < lanes; i += kPackSize) {
      box_muller(load(radii + i), bits_of(load(words + i)), first + i, second + i);
      if (!more) continue;
      measure(i);
      draw(i);
    }
  }
}

void pcg_uniforms(const DrawRange& range, Purpose purpose, Block out, Scratch scratch) {
  const LaneStreams streams(range, purpose, out.rows(), scratch);
  for (Index j = 0; j < out.cols(); ++j)
    fill(column(out, j), out.rows(), [streams](Index i) { return open_uniform(streams.next(i)); });
}

}  // namespace riskcurve
