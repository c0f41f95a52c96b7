#include "simulators/report/gnuplot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/numerics/block.hpp"
#include "core/numerics/errors.hpp"
#include "simulators/store/process.hpp"
#include "simulators/study/frame.hpp"
#include "simulators/study/parallel.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

enum class Device { svg, pdf, terminal };

// Okabe and Ito's palette, less its yellow, which fades on paper.
constexpr std::array kColours{"#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"};
constexpr const char* kReferenceColour = "#777777";
constexpr std::array kDashes{"solid", "(12,5)", "(3,4)", "(12,4,3,4)", "(6,4)", "(12,4,3,4,3,4)"};
constexpr std::array kMarks{6, 4, 8, 12, 10, 2};
constexpr double kPanelWidth = 4.4, kPlotHeight = 3.3, kKeyRow = 0.2;  // inches
constexpr std::size_t kMostPoints = 2000, kLabelWidth = 48;

/// Every byte is an octal escape, since backticks in a gnuplot string run a shell.
std::string literal(const std::string& text, Device device) {
  std::string out = "\"";
  // gnuplot passes what looks like a character reference into the SVG as it is.
  for (const unsigned char byte : device == Device::svg ? replaced(text, "&#x", "&#x26;#x") : text)
    out += fmt::format("\\{:03o}", byte < ' ' && byte != '\n' ? ' ' : byte);
  return out + "\" noenhanced";
}

std::size_t key_columns(const Panel& panel) {
  std::size_t widest = display_width(panel.reference_label);
  for (const Trace& trace : panel.traces) widest = std::max(widest, display_width(trace.label));
  return std::clamp<std::size_t>(kLabelWidth / (widest + 8), 1, 4);
}

std::size_t key_rows(const Panel& panel) {
  const std::size_t entries = panel.traces.size() + (panel.reference_label.empty() ? 0 : 1);
  return (entries + key_columns(panel) - 1) / key_columns(panel);
}

std::string data_of(const Trace& trace, double offset) {
  std::string data;
  const std::size_t stride = trace.points.size() / kMostPoints + 1;
  for (std::size_t i = 0; i < trace.points.size(); i += stride) {
    const auto [x, y, half_width] = trace.points[i];
    if (std::isfinite(y)) data += fmt::format("{} {} {} {}\n", x + offset, y, y - half_width, y + half_width);
  }
  return data;
}

struct Range {
  double low = kInfinity, high = -kInfinity;

  void cover(double value) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  std::string text(double margin) const {
    if (low > high) return "[0:1]";
    const double size = std::max(std::abs(low), std::abs(high));
    const double pad = high - low > 1e-9 * size ? margin * (high - low) : (size > 0 ? 0.1 * size : 1);
    return fmt::format("[{}:{}]", low - pad, high + pad);
  }
};

std::string panel_script(const Panel& panel, Device device) {
  Range x, y;
  for (const Trace& trace : panel.traces) {
    for (const Trace::Point& point : trace.points) {
      x.cover(point.x);
      if (std::isfinite(point.y)) y.cover(point.y - point.half_width);
      if (std::isfinite(point.y)) y.cover(point.y + point.half_width);
    }
  }
  if (panel.reference) y.cover(*panel.reference);
  const bool discrete = std::ranges::all_of(panel.traces, &Trace::marks);  // then x counts 1, 2, 3, …, or has one value
  const std::string tics = !discrete ? "autofreq"
                                     : (x.low == x.high ? fmt::format("({:.4g})", x.low)
                                                        : fmt::format("{}", std::ceil((x.high - x.low) / 12)));
  if (discrete) x = {x.low - 0.5, x.high + 0.5};
  const auto titled = [&](const std::string& text) {
    return text.empty() ? "notitle" : "title " + literal(text, device);
  };
  std::vector<std::string> bands, lines;
  std::string band_data, line_data;
  if (panel.reference)
    lines.push_back(fmt::format("{:#.17g} with lines lc rgb '{}' lw 1 {}", *panel.reference, kReferenceColour,
                                titled(panel.reference_label)));
  for (std::size_t i = 0; const Trace& trace : panel.traces) {
    const double spread = static_cast<double>(i++) - static_cast<double>(panel.traces.size() - 1) / 2;
    const std::string data = data_of(trace, discrete ? 0.6 * spread / static_cast<double>(panel.traces.size()) : 0);
    const bool grey = trace.style == Trace::kGrey;
    const std::string colour =
        device == Device::terminal
            ? fmt::format("lt {}", trace.style + 1)
            : fmt::format("lc rgb '{}'", grey ? kReferenceColour : kColours[trace.style % kColours.size()]);
    if (data.empty()) {
      lines.push_back("NaN with dots " + titled(trace.label + " (infinite)"));
      continue;
    }
    line_data += data + "e\n";
    if (trace.marks) {
      lines.push_back(fmt::format("'-' with {} {} pt {} ps 0.55 {}",
                                  device == Device::terminal ? "points" : "yerrorbars", colour,
                                  kMarks[trace.style % kMarks.size()], titled(trace.label)));
      continue;
    }
    const std::string stroke =
        fmt::format("lw {} dt {}", grey ? 1 : 1.8, kDashes[grey ? 0 : trace.style % kDashes.size()]);
    lines.push_back(
        fmt::format("'-' with lines {} {} {}", colour, device == Device::terminal ? "" : stroke, titled(trace.label)));
    if (device == Device::terminal) continue;
    bands.push_back(
        fmt::format("'-' using 1:3:4 with filledcurves {} fs transparent solid 0.2 noborder notitle", colour));
    band_data += data + "e\n";
  }
  return fmt::format(
      "set title {}\nset xlabel {} offset 0,0.4\nset ylabel {}\nset xrange {}\nset yrange {}\nset xtics {}\nset key "
      "maxcols "
      "{}\nplot {}\n{}{}",
      literal(wrapped(panel.title, kLabelWidth), device), literal(panel.x_label, device),
      literal(device == Device::terminal ? "" : panel.y_label, device), x.text(0), y.text(0.05), tics,
      device == Device::terminal ? 1 : key_columns(panel), joined(concatenated(bands, lines), ", "), band_data,
      line_data);
}

std::string page_script(std::span<const Panel> panels, Device device, const std::string& file) {
  const std::size_t across = panels.size() == 4 ? 2 : std::min<std::size_t>(panels.size(), 3),
                    down = (panels.size() + across - 1) / across;
  std::size_t keys = 0;
  for (const Panel& panel : panels) keys = std::max(keys, key_rows(panel));
  const double width = kPanelWidth * static_cast<double>(across),
               height = (kPlotHeight + kKeyRow * static_cast<double>(keys)) * static_cast<double>(down);
  std::string script =
      device == Device::svg
          ? fmt::format("set terminal svg size {:.0f},{:.0f} dynamic font 'Helvetica,12' background 'white'\n",
                        96 * width, 96 * height)
          : fmt::format("set terminal pdfcairo size {}in,{}in font 'Helvetica,12' linewidth 1.3 dashlength 1.6\n",
                        width, height);
  script += fmt::format("set output '{}'\nset multiplot layout {},{}\n", file, down, across);
  for (const Panel& panel : panels) script += panel_script(panel, device);
  return script + "unset multiplot\nunset output\n";
}

std::optional<Finished> run_gnuplot(const std::string& script, const TemporaryFolder& folder) {
  constexpr std::string_view kStyle =
      "set encoding utf8\nset border 3\nset tics nomirror out scale 0.6\nset format '%g'\nset errorbars 0.5\nset key "
      "below horizontal Left reverse samplen 2.5 height 0.7\n";
  auto finished = run_program({"gnuplot", "-d"}, std::string(kStyle) + script, folder.path());
  if (finished && !finished->succeeded)
    throw RunError("gnuplot failed: " + finished->errors.substr(finished->errors.size() -
                                                                std::min<std::size_t>(finished->errors.size(), 300)));
  return finished;
}

}  // namespace

std::optional<Drawings> draw(const std::vector<Figure>& figures) {
  const auto panel_file = [](std::size_t f, std::size_t p) { return fmt::format("{}.{}", f, p); };
  std::array<std::string, 2> scripts;
  for (std::size_t f = 0; f < figures.size(); ++f) {
    const std::span panels(figures[f].panels);
    scripts[0] += page_script(panels, Device::svg, figures[f].name + ".svg");
    for (std::size_t p = 0; p < panels.size(); ++p)
      scripts[0] += page_script(panels.subspan(p, 1), Device::svg, panel_file(f, p));
    scripts[1] += page_script(panels, Device::pdf, figures[f].name + ".pdf");
  }
  const std::array<TemporaryFolder, 2> folders;
  std::atomic<bool> installed = true;
  for_each_index(2, [&](std::size_t i) {
    if (!run_gnuplot(scripts[i], folders[i])) installed = false;
  });
  if (!installed) return std::nullopt;
  Drawings drawings;
  for (std::size_t f = 0; f < figures.size(); ++f) {
    for (std::size_t i = 0; const std::string& name : {figures[f].name + ".svg", figures[f].name + ".pdf"})
      drawings.files[name] = read_bytes(folders[i++].path() / name, kNoLimit);
    auto& panels = drawings.panels.emplace_back();
    for (std::size_t p = 0; p < figures[f].panels.size(); ++p)
      panels.push_back(read_bytes(folders[0].path() / panel_file(f, p), kNoLimit));
  }
  return drawings;
}

std::string draw_in_terminal(const std::vector<Panel>& panels, int columns) {
  std::string script =
      fmt::format("set terminal dumb size {},24 nofeed ansi\nset tics scale 0\nset key rmargin top vertical\n",
                  std::clamp(columns - 1, 40, 110));
  for (const Panel& panel : panels) script += panel_script(panel, Device::terminal);
  const auto finished = run_gnuplot(script, TemporaryFolder());
  return finished ? finished->output : "";
}

}  // namespace riskcurve
