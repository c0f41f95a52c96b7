#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace riskcurve {

struct Trace {
  struct Point {
    double x, y, half_width = 0;
  };
  std::string label;
  std::size_t style;  // picks the colour and the dashes, so that a rule looks the same everywhere
  std::vector<Point> points;
  /// Marks with error bars, in place of a line with a band.
  bool marks = false;

  static constexpr std::size_t kGrey = ~std::size_t{0};
};

struct Panel {
  std::string title, x_label, y_label;
  std::vector<Trace> traces;
  /// A horizontal line.
  std::optional<double> reference;
  std::string reference_label;
};

struct Figure {
  std::string name;  // of its files; safe as it stands
  std::string caption;
  std::vector<Panel> panels;
};

/// Gathers points into panels by their titles, and into traces by their labels.
class FigureBuilder {
 public:
  /// More are left out, and the caption says so.
  static constexpr std::size_t kMaxPanels = 12;

  /// `panel` and `trace` are empty ones. A reference that changes along the panel becomes a curve.
  void add(const Panel& panel, const Trace& trace, const Trace::Point& point);
  /// Appends the figure, unless it has no points.
  void finish(const std::string& name, const std::string& caption, std::vector<Figure>& figures);

 private:
  std::vector<Panel> panels_;
  std::map<std::string, std::size_t> places_;
  std::vector<std::map<double, double>> references_;  // each panel's, by x
};

/// `prefix` and then `text`, with only the characters that are safe in any file name. `index` keeps those that lose
/// some apart.
std::string file_stem(const std::string& prefix, const std::string& text, std::size_t index);

}  // namespace riskcurve
