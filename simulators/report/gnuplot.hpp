#pragma once

#include "simulators/report/figure.hpp"
#include "simulators/store/folder.hpp"

namespace riskcurve {

inline constexpr std::string_view kNoGnuplot =
    "gnuplot is not installed, so there are no figures. Install it (on Debian: apt install gnuplot-nox)";

struct Drawings {
  Files files;  // NAME.svg and NAME.pdf for each figure
  /// An SVG of each panel of each figure by itself, for a page that flows.
  std::vector<std::vector<std::string>> panels;
};

/// Nothing if gnuplot is not installed.
std::optional<Drawings> draw(const std::vector<Figure>& figures);

/// In characters, with colours. Empty if gnuplot is not installed.
std::string draw_in_terminal(const std::vector<Panel>& panels, int columns);

}  // namespace riskcurve
