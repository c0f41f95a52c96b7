#include "simulators/report/report.hpp"

#include <fmt/format.h>

#include "simulators/analysis/findings.hpp"
#include "simulators/report/escape.hpp"
#include "simulators/report/page.hpp"
#include "simulators/report/risk_figures.hpp"
#include "simulators/report/text_table.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {

bool write_report(OutputFolder& folder, const Results& results, const ReportOptions& options) {
  const std::vector<Comparison> comparisons = compare(results, options.baseline);
  const std::vector<Figure> figures = risk_figures(results, comparisons);
  const std::optional<Drawings> drawings = draw(figures);
  Files files = drawings ? drawings->files : Files();
  files["report.html"] = report_page(results, comparisons, figures, drawings);
  if (options.documents) {
    std::string &latex = files["risk.tex"], &markdown = files["risk.md"];
    latex = "% " + latex_text(terminal_text(results.title)) + "\n% Needs \\usepackage{booktabs}.\n";
    markdown = "# " + markdown_text(results.title) + "\n";
    for (const TextTable& table : text_tables(results, kNoLimit, 1'000'001).tables) {
      latex += "\n" + to_latex(table);
      markdown += "\n" + to_markdown(table);
    }
  }
  folder.write(files);
  return drawings.has_value();
}

bool write_figures(OutputFolder& folder, const std::vector<Figure>& figures, Files files) {
  std::optional<Drawings> drawings = draw(figures);
  if (drawings) files.merge(drawings->files);
  folder.write(files);
  return drawings.has_value();
}

std::string summary(const Results& results) {
  constexpr std::size_t kMostTables = 8, kMostPoints = 11, kMostVerdicts = 100;
  const auto [tables, left_out] = text_tables(results, kMostTables, kMostPoints);
  std::string out = results.title + "\n";
  for (const TextTable& table : tables) out += "\n" + to_plain(table);
  if (left_out > 0) out += fmt::format("\n{} more tables are in risk.csv.\n", left_out);
  std::vector<std::string> verdicts = sure_verdicts(results);
  if (const std::size_t count = verdicts.size(); count > kMostVerdicts) {
    std::stable_partition(verdicts.begin(), verdicts.end(),
                          [](const std::string& verdict) { return !verdict.ends_with("would have shown."); });
    verdicts.resize(kMostVerdicts);
    verdicts.push_back(fmt::format("... and {} more", count - kMostVerdicts));
  }
  return terminal_text(verdicts.empty() ? out : out + "\n" + joined(verdicts, "\n") + "\n");
}

std::string terminal_curves(const Results& results, int columns) {
  constexpr std::size_t kMostPanels = 3;
  std::vector<Panel> panels;
  for (const Figure& figure : risk_figures(results, {})) {
    if (panels.size() == kMostPanels || figure.name.starts_with("sure")) continue;
    Panel& panel = panels.emplace_back(figure.panels.front());
    panel.title =
        figure.caption.substr(0, figure.caption.rfind(", with")) + (panel.title.empty() ? "" : ", " + panel.title);
  }
  return draw_in_terminal(panels, columns);
}

}  // namespace riskcurve
