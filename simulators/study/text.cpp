#include "simulators/study/text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <numeric>
#include <utility>

#include "core/numerics/errors.hpp"

namespace riskcurve {
namespace {

std::size_t valid_utf8_length(std::string& bytes) {
  iconv_t decoder = iconv_open("UTF-32", "UTF-8");
  char* in = bytes.data();
  std::size_t left = bytes.size();
  for (bool more = true; more;) {
    std::array<char, 1 << 14> decoded{};
    char* out = decoded.data();
    std::size_t room = decoded.size();
    more = iconv(decoder, &in, &left, &out, &room) == static_cast<std::size_t>(-1) && errno == E2BIG;
  }
  iconv_close(decoder);
  return bytes.size() - left;
}

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[j - 1]));
      diagonal = std::exchange(row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string read_bytes(const std::filesystem::path& path, std::size_t limit) {
  const auto too_large = [&] {
    return InputError(fmt::format("{}: the file is larger than the limit of {} MB", path.string(), limit >> 20U));
  };
  std::error_code error;
  if (std::filesystem::is_directory(path, error))
    throw InputError(fmt::format("{}: is a folder, not a file", path.string()));
  const auto size = std::filesystem::file_size(path, error);
  if (!error && size > limit) throw too_large();
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("{}: cannot be read: {}", path.string(), std::strerror(errno)));
  std::string bytes;
  if (!error) bytes.reserve(size);
  for (std::array<char, 1 << 16> buffer{}; file.read(buffer.data(), buffer.size()) || file.gcount() > 0;) {
    bytes.append(buffer.data(), static_cast<std::size_t>(file.gcount()));
    if (bytes.size() > limit) throw too_large();  // a pipe has no size to ask for
  }
  return bytes;
}

std::string read_text(const std::filesystem::path& path, std::size_t limit) {
  std::string text = read_bytes(path, limit);
  if (const std::size_t good = std::min(valid_utf8_length(text), text.find('\0')); good < text.size()) {
    const auto line = 1 + std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(good), '\n');
    throw InputError(
        fmt::format("{}:{}: the file is not UTF-8 text; save it with that encoding (in Excel, as \"CSV UTF-8\")",
                    path.string(), line));
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

std::string suggestion(const std::string& wrong, const std::vector<std::string>& known) {
  if (known.empty()) return "";
  const std::string start = wrong.substr(0, 100);
  const auto nearest =
      std::ranges::min_element(known, {}, [&](const std::string& name) { return edit_distance(start, name); });
  if (edit_distance(start, *nearest) <= std::max<std::size_t>(2, start.size() / 3))
    return fmt::format("; did you mean `{}`?", *nearest);
  const auto shown = static_cast<std::ptrdiff_t>(std::min<std::size_t>(known.size(), 30));
  return fmt::format("; the choices are {}", joined({known.begin(), known.begin() + shown}, ", "));
}

std::string joined(const std::vector<std::string>& parts, const std::string& separator) {
  std::size_t size = 0;
  for (const std::string& part : parts) size += part.size() + separator.size();
  std::string whole;
  whole.reserve(size);
  for (const std::string& part : parts) whole.append(&part == &parts.front() ? "" : separator).append(part);
  return whole;
}

std::size_t display_width(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80; });
}

std::string wrapped(std::string text, std::size_t width) {
  for (std::size_t start = 0, space = text.find(' '), next = 0; space != std::string::npos; space = next) {
    next = text.find(' ', space + 1);
    if (display_width(std::string_view(text).substr(start, next - start)) <= width) continue;
    text[space] = '\n';
    start = space + 1;
  }
  return text;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos; text.remove_prefix(at + from.size()))
    result.append(text.substr(0, at)).append(to);
  return result.append(text);
}

}  // namespace riskcurve
