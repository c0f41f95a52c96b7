#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace riskcurve {

inline constexpr std::size_t kMaxStudyBytes = std::size_t{16} << 20U;
inline constexpr std::size_t kMaxDataBytes = std::size_t{256} << 20U;
inline constexpr std::size_t kNoLimit = ~std::size_t{0};

/// Throws InputError if the file cannot be read or is larger than `limit`.
std::string read_bytes(const std::filesystem::path& path, std::size_t limit);

/// The same for UTF-8 text, without its byte order mark.
std::string read_text(const std::filesystem::path& path, std::size_t limit);

/// "; did you mean `x`?" if one of `known` is near, and otherwise a list of them.
std::string suggestion(const std::string& wrong, const std::vector<std::string>& known);

std::string joined(const std::vector<std::string>& parts, const std::string& separator);

/// In characters, not bytes.
std::size_t display_width(std::string_view text);

/// With line breaks in place of some spaces, so that lines are at most `width` wide where the words allow.
std::string wrapped(std::string text, std::size_t width);

/// Each `from` replaced by `to`.
std::string replaced(std::string_view text, std::string_view from, std::string_view to);

}  // namespace riskcurve
