#include "simulators/report/page.hpp"

#include <fmt/format.h>

#include "simulators/analysis/findings.hpp"
#include "simulators/report/escape.hpp"
#include "simulators/report/text_table.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

constexpr std::size_t kMostListed = 200, kMostInputBytes = 100'000;

constexpr std::string_view kStyle = R"(
body { font: 16px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white; max-width: 66rem; margin: 0 auto; padding: 1rem 1rem 4rem; overflow-wrap: anywhere }
h1 { font-size: 1.7rem; line-height: 1.2; margin-bottom: .3rem }
h2 { font-size: 1.2rem; margin-top: 2.2rem; border-bottom: 1px solid #ddd }
li { margin-bottom: .5rem }
ul { padding-left: 1.2rem }
.quiet, figcaption { color: #555; font-size: .92rem }
.warning { border-left: 4px solid #D55E00; background: #fdf3ec; padding: .5rem .8rem }
.figures { display: flex; flex-wrap: wrap; gap: 1.5rem }
figure { margin: 0; flex: 1 1 22rem; min-width: 0; max-width: 32rem }
figure.wide { flex-basis: 100%; max-width: none }
.panels { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(20rem, 100%), 1fr)) }
svg { width: 100%; height: auto; max-width: 32rem }
summary { cursor: pointer; padding: .2rem 0 }
.scroll, pre { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .92rem; margin-bottom: 1rem }
th, td { text-align: right; padding: .1rem .7rem; white-space: nowrap }
th { border-bottom: 1px solid #888 }
tr:nth-child(even), pre { background: #f6f6f6 }
pre { padding: .8rem; font-size: .85rem }
)";

std::string listed(const std::string& heading, std::vector<std::string> items, const std::string& rest) {
  if (items.empty()) return "";
  const std::string cut = items.size() > kMostListed
                              ? fmt::format("<p class=quiet>{} more {}.</p>\n", items.size() - kMostListed, rest)
                              : "";
  items.resize(std::min(items.size(), kMostListed));
  return fmt::format("<h2>{}</h2>\n<ul>\n<li>{}</li>\n</ul>\n{}", heading, joined(items, "</li>\n<li>"), cut);
}

std::string verdicts_section(const Results& results, const std::vector<Comparison>& comparisons) {
  std::vector<std::string> verdicts(comparisons.size()), sure = sure_verdicts(results);
  for (std::size_t i = 0; i < std::min(verdicts.size(), kMostListed); ++i) {
    const std::vector<std::string> lines = describe(results, comparisons[i]);
    verdicts[i] = fmt::format("{}<br><span class=quiet>{}</span>", html_text(lines.front()),
                              html_text(joined({lines.begin() + 1, lines.end()}, " ")));
  }
  for (std::string& line : sure) line = html_text(line);
  return listed("Verdicts", verdicts, "are given by <code>riskcurve compare</code>") +
         listed("Is SURE unbiased?", sure, "follow from risk.csv");
}

std::string figures_section(const std::vector<Figure>& figures, const std::optional<Drawings>& drawings) {
  if (!drawings)
    return fmt::format("<p class=warning>{}, and then run <code>riskcurve report</code> on this folder.</p>\n",
                       kNoGnuplot);
  std::string out = "<h2>Figures</h2>\n<div class=figures>\n";
  for (std::size_t f = 0; f < figures.size(); ++f) {
    out += fmt::format("<figure{}><div class=panels>\n", figures[f].panels.size() > 1 ? " class=wide" : "");
    for (const std::string& svg : drawings->panels[f])
      out += replaced(svg.substr(svg.find("<svg")), "<title>Gnuplot</title>",
                      "<title>" + html_text(figures[f].caption) + "</title>");
    out += fmt::format("</div><figcaption>{}</figcaption></figure>\n", html_text(figures[f].caption));
  }
  return out + "</div>\n";
}

std::string tables_section(const Results& results) {
  const auto [tables, left_out] = text_tables(results, kMostListed, 201);
  std::string out = "<h2>Tables</h2>\n<p class=quiet>Each value ± its standard error. risk.csv has every digit.</p>\n";
  for (const TextTable& table : tables) {
    out += fmt::format("<details{}><summary>{}</summary><div class=scroll>\n{}</div></details>\n",
                       &table == &tables.front() ? " open" : "", html_text(table.caption), to_html(table));
  }
  return left_out == 0 ? out : out + fmt::format("<p class=quiet>{} more tables are in risk.csv.</p>\n", left_out);
}

std::string study_section(const Results& results) {
  std::string out = fmt::format(
      "<h2>The study</h2>\n<p class=quiet>Saved as a file, this gives the same numbers with <code>riskcurve "
      "run</code>.</p>\n<pre>{}</pre>\n",
      html_text(results.resolved));
  for (const auto& [name, text] : results.source.inputs) {
    out += fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n", html_text(name),
                       text.size() > kMostInputBytes ? "run.json holds this file." : html_text(text));
  }
  return out;
}

}  // namespace

std::string report_page(const Results& results, const std::vector<Comparison>& comparisons,
                        const std::vector<Figure>& figures, const std::optional<Drawings>& drawings) {
  std::string out =
      fmt::format(R"(<!DOCTYPE html>
<html lang=en>
<head>
<meta charset=utf-8>
<meta name=viewport content="width=device-width, initial-scale=1">
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
</head>
<body>
<h1>{0}</h1>
<p class=quiet>riskcurve {2}; {3} rows by {4}; seed {5}.</p>
)",
                  html_text(results.title), kStyle, RISKCURVE_VERSION, results.rows.size(),
                  html_text(joined(distinct(results.rows, &Row::method), ", ")), results.cells.front().seed);
  for (const std::string& warning : warnings(results)) out += "<p class=warning>" + html_text(warning) + "</p>\n";
  return out + verdicts_section(results, comparisons) + figures_section(figures, drawings) + tables_section(results) +
         study_section(results) + "</body>\n</html>\n";
}

}  // namespace riskcurve
