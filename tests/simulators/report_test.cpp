#include "simulators/analysis/significance.hpp"
#include "simulators/report/escape.hpp"
#include "simulators/report/risk_figures.hpp"
#include "tests/support.hpp"

namespace riskcurve::test {
namespace {

std::vector<Figure> figures_of(const Results& results) { return risk_figures(results, compare(results)); }

}  // namespace

TEST_CASE("a value is rounded to its se") {
  CHECK(rounded({2.001349, 0.00421}) == "2.0013 ± 0.0042");
  CHECK(rounded({80944.4, 312}) == "80940 ± 310");
  CHECK(rounded({-1e-9, 0.02}) == "0.000 ± 0.020");
  CHECK(rounded({1.23456e-12, 3.1e-15}) == "1.2346e-12 ± 3.1e-15");
  CHECK(rounded({10, 1e-11}) == "10");
  CHECK(rounded({kInfinity, 0}) == "inf");
}

TEST_CASE("text is escaped for each medium") {
  CHECK(html_text("<b>\"&") == "&lt;b&gt;&quot;&amp;");
  CHECK(latex_text("a_b 5% θ\\") == R"(a\_b 5\% \ensuremath{\theta}\textbackslash{})");
  CHECK(markdown_text("a|b `c` <d>") == R"(a\|b \`c\` &lt;d&gt;)");
  CHECK(terminal_text("a\033[2Jb") == "a [2Jb");
  CHECK(file_stem("risk", "../x", 1) == "risk.2-x");
}

TEST_CASE("a sweep has a panel for each value, or goes along x when θ is one point") {
  const std::vector<Figure> panels = figures_of(results_of(kSteinStudy, {"sweep.model.p=[3, 5]"}));
  REQUIRE(panels.size() == 2);
  CHECK(panels[0].panels.at(1).title == "model.p = 5");
  CHECK(panels[0].panels.at(1).reference == 5);
  const Panel along =
      figures_of(results_of(kSteinStudy, {"sweep.model.p=[3, 9, 5]", "theta.norm=[0]"})).at(0).panels.at(0);
  CHECK(along.x_label == "model.p");
  CHECK(along.traces.back().label == "minimax");
  CHECK(along.traces.back().points.at(1).y == 5);
}

}  // namespace riskcurve::test
