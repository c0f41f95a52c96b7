#include <fmt/format.h>

#include "core/losses/loss.hpp"

namespace riskcurve {

LossKind matrix_kind() {
  return {"matrix",
          "(δ − θ)(δ − θ)ᵗ, reported as the losses NAME[i,j] for i ≤ j",
          {{"diagonal", "keep only i = j; default false"}},
          "",
          [](Options& options, const ModelPtr& model) {
            constexpr Index kMaxEntries = 1'000'000;
            const bool diagonal = options.flag("diagonal", false);
            const Index length = model->length();
            if (const Index count = diagonal ? length : wishart_column(length, 0); count > kMaxEntries) {
              options.refuse("diagonal",
                             fmt::format("the loss has {} entries, and the limit is {}", count, kMaxEntries));
            }
            Loss loss{.quadratic = true};
            for (Index i = 0; i < length; ++i) {
              for (Index j = i; j < (diagonal ? i + 1 : length); ++j) loss.entries.push_back({i, j});
            }
            return loss;
          }};
}

}  // namespace riskcurve
