#pragma once

// Users' text, made to stand for itself in each medium.

#include <string>
#include <string_view>

namespace riskcurve {

std::string html_text(std::string_view text);
std::string markdown_text(std::string_view text);
/// For pdfLaTeX with no further packages. Greek letters become symbols.
std::string latex_text(std::string_view text);
/// Without control characters, other than line breaks.
std::string terminal_text(std::string text);

}  // namespace riskcurve
