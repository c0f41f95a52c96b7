#include "simulators/study/frame.hpp"

#include <fmt/compile.h>

#include <cmath>
#include <memory>

#include "simulators/study/parallel.hpp"
#include "simulators/study/sheet.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

bool looks_like_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n'");
  return first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

void append_text(std::string& out, const std::string& text) {
  const bool guard = looks_like_formula(text) && !parse_number(text);
  // A spreadsheet in another locale splits at ; or tab, which could start a cell in the middle of this one.
  const bool quote = text.find_first_of(",;\t\"\r\n") != std::string::npos || text.starts_with(' ') ||
                     text.ends_with(' ') || text.starts_with('#');
  if (quote) out += '"';
  if (guard) out += '\'';
  out += quote ? replaced(text, "\"", "\"\"") : text;
  if (quote) out += '"';
}

}  // namespace

Frame Frame::of(std::vector<std::string> columns, std::vector<std::vector<Field>> rows) {
  const auto shared = std::make_shared<const std::vector<std::vector<Field>>>(std::move(rows));
  return {std::move(columns), shared->size(), [shared](std::size_t i) { return (*shared)[i]; }};
}

std::string to_text(const Field& field) {
  if (const auto* text = std::get_if<std::string>(&field)) return *text;
  if (const auto* flag = std::get_if<bool>(&field)) return *flag ? "true" : "false";
  if (const auto* whole = std::get_if<std::int64_t>(&field)) return std::to_string(*whole);
  if (const auto* number = std::get_if<double>(&field))
    return std::isnan(*number) ? "nan" : fmt::format(FMT_COMPILE("{}"), *number + 0.0);
  return "";
}

std::string to_csv(const Frame& frame) {
  const auto append_row = [](std::string& out, const std::vector<Field>& fields) {
    for (const Field& field : fields) {
      if (const auto* text = std::get_if<std::string>(&field)) {
        append_text(out, *text);
      } else {
        out += to_text(field);
      }
      out += &field == &fields.back() ? '\n' : ',';
    }
  };
  constexpr std::size_t kRowsInPart = 4096;
  std::vector<std::string> parts(frame.size / kRowsInPart + 1);
  append_row(parts.front(), {frame.columns.begin(), frame.columns.end()});
  for_each_index(parts.size(), [&](std::size_t part) {
    for (std::size_t i = part * kRowsInPart; i < std::min(frame.size, (part + 1) * kRowsInPart); ++i)
      append_row(parts[part], frame.row(i));
  });
  return joined(parts, "");
}

std::string_view without_guard(std::string_view text) {
  return text.starts_with('\'') && looks_like_formula(text) ? text.substr(1) : text;
}

}  // namespace riskcurve
