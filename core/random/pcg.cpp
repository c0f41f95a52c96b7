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
void box_muller(const double* uniforms, const double* words, Index count, double* first, double* second) {
  constexpr auto kSine = inverse_factorials<7>(1, 2, -1);
  constexpr auto kCosine = inverse_factorials<8>(0, 2, -1);
  fill_interleaved(
      first,
      count, [=](Index i) __attribute__((always_inline)) { return square_root(-2 * logarithm(load(uniforms + i))); });
  for (Index i = 0; i < count; i += kPackSize) {
    const Bits word = bits_of(load(words + i));
    const Pack radius = from_bits(bits_of(load(first + i)) ^ (word << 63U));
    const Pack angle = (open_uniform(word) - 0.5) * (std::numbers::pi / 2);
    const Pack sine = radius * angle * polynomial(angle * angle, kSine);
    const Pack cosine = radius * polynomial(angle * angle, kCosine);
    const auto turned = (word & 2U) == 0;
    store(first + i, turned ? sine : cosine);
    store(second + i, turned ? cosine : sine);
  }
}

}  // namespace

void pcg_normals(const DrawRange& range, Purpose purpose, Block out, Scratch scratch) {
  const Index lanes = out.rows();
  const LaneStreams streams(range, purpose, lanes, scratch);
  // Several pairs of columns at a time: short loops over many packs keep the CPU's pipelines full.
  const Index pairs = std::max<Index>(1, 256 / lanes);
  Block uniforms = scratch.block(lanes, pairs), words = scratch.block(lanes, pairs);
  Block first = scratch.block(lanes, pairs), second = scratch.block(lanes, pairs);
  for (Index j = 0; j < out.cols(); j += 2 * pairs) {
    const Index cols = std::min(2 * pairs, out.cols() - j);
    for (Index pair = 0; 2 * pair < cols; ++pair) {
      fill(column(uniforms, pair), lanes, [streams](Index i) { return open_uniform(streams.next(i)); });
      fill(column(words, pair), lanes, [streams](Index i) { return from_bits(streams.next(i)); });
    }
    box_muller(uniforms.data(), words.data(), (cols + 1) / 2 * lanes, first.data(), second.data());
    for (Index c = 0; c < cols; ++c) {
      fill(column(out, j + c), lanes,
           [from = column(c % 2 == 0 ? first : second, c / 2)](Index i) { return load(from + i); });
    }
  }
}

void pcg_uniforms(const DrawRange& range, Purpose purpose, Block out, Scratch scratch) {
  const LaneStreams streams(range, purpose, out.rows(), scratch);
  for (Index j = 0; j < out.cols(); ++j)
    fill(column(out, j), out.rows(), [streams](Index i) { return open_uniform(streams.next(i)); });
}

}  // namespace riskcurve
