#pragma once

#include "simulators/report/figure.hpp"
#include "simulators/store/folder.hpp"
#include "simulators/study/results.hpp"

namespace riskcurve {

struct ReportOptions {
  std::optional<std::string> baseline;
  /// Whether to write risk.tex and risk.md too.
  bool documents = false;
};

/// Writes report.html, and the figures as SVG and PDF. Returns false if there are none, for want of gnuplot.
bool write_report(OutputFolder& folder, const Results& results, const ReportOptions& options = {});

/// Writes `files` and the figures in place of whatever riskcurve last wrote under those names. Returns false likewise.
bool write_figures(OutputFolder& folder, const std::vector<Figure>& figures, Files files);

/// What `run` prints: the first tables, rounded to the se, and the verdicts on SURE.
std::string summary(const Results& results);

/// The first few risk curves, for a terminal.
std::string terminal_curves(const Results& results, int columns);

}  // namespace riskcurve
