#include "simulators/report/figure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace riskcurve {

void FigureBuilder::add(const Panel& panel, const Trace& trace, const Trace::Point& point) {
  const std::size_t place = places_.try_emplace(panel.title, places_.size()).first->second;
  if (place >= kMaxPanels) return;
  if (place == panels_.size()) panels_.push_back(panel);
  references_.resize(panels_.size());
  if (panel.reference) references_[place][point.x] = *panel.reference;
  std::vector<Trace>& traces = panels_[place].traces;
  const auto known = std::ranges::find(traces, trace.label, &Trace::label);
  (known == traces.end() ? traces.emplace_back(trace) : *known).points.push_back(point);
}

void FigureBuilder::finish(const std::string& name, const std::string& caption, std::vector<Figure>& figures) {
  for (std::size_t p = 0; p < panels_.size(); ++p) {
    Panel& panel = panels_[p];
    for (Trace& trace : panel.traces) {
      std::ranges::stable_sort(trace.points, {}, &Trace::Point::x);
      trace.marks = trace.marks || trace.points.size() == 1;
    }
    if (std::ranges::all_of(references_[p], [&](const auto& entry) { return entry.second == panel.reference; }))
      continue;
    Trace& curve = panel.traces.emplace_back(Trace{std::exchange(panel.reference_label, ""), Trace::kGrey});
    for (const auto& [x, y] : references_[p]) curve.points.push_back({x, y});
    panel.reference.reset();
  }
  const std::string cut = places_.size() > kMaxPanels
                              ? fmt::format(" The first {} of {} panels are shown.", kMaxPanels, places_.size())
                              : "";
  if (!panels_.empty()) figures.push_back({name, caption + cut, std::move(panels_)});
}

std::string file_stem(const std::string& prefix, const std::string& text, std::size_t index) {
  std::string safe = text.substr(0, 40);
  std::erase_if(safe, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '-' && c != '_'); });
  return safe == text ? prefix + "-" + safe
                      : fmt::format("{}.{}{}{}", prefix, index + 1, safe.empty() ? "" : "-", safe);
}

}  // namespace riskcurve
