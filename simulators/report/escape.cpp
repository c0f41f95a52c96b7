#include "simulators/report/escape.hpp"

#include <algorithm>
#include <map>
#include <sstream>

namespace riskcurve {
namespace {

using Substitutes = std::map<std::string, std::string, std::less<>>;

std::string substituted(std::string_view text, const Substitutes& substitutes) {
  std::string out;
  while (!text.empty()) {
    std::size_t size = 1;
    while (size < text.size() && (static_cast<unsigned char>(text[size]) & 0xC0U) == 0x80) ++size;
    const auto found = substitutes.find(text.substr(0, size));
    out += found == substitutes.end() ? text.substr(0, size) : std::string_view(found->second);
    text.remove_prefix(size);
  }
  return out;
}

Substitutes latex_substitutes() {
  Substitutes all{{"\\", "\\textbackslash{}"},
                  {"~", "\\textasciitilde{}"},
                  {"^", "\\textasciicircum{}"},
                  {"`", "\\textasciigrave{}"},
                  {"'", "\\textquotesingle{}"},
                  {"\"", "\\texttt{\\char34}"},
                  {"<", "\\textless{}"},
                  {">", "\\textgreater{}"},
                  {"|", "\\textbar{}"},
                  {"[", "{[}"},
                  {"]", "{]}"},
                  {"-", "-{}"},
                  {"*", "{*}"},
                  {"\n", " "}};
  for (const char special : std::string_view("#$%&_{}")) all[{special}] = {'\\', special};
  std::istringstream symbols(
      R"(α \alpha β \beta γ \gamma δ \delta ε \varepsilon ζ \zeta η \eta θ \theta ι \iota κ \kappa λ \lambda μ \mu ν \nu ξ \xi ο o π \pi
         ρ \rho σ \sigma ς \varsigma τ \tau υ \upsilon φ \varphi χ \chi ψ \psi ω \omega Α A Β B Γ \Gamma Δ \Delta Ε E Ζ Z Η H Θ \Theta Ι I
         Κ K Λ \Lambda Μ M Ν N Ξ \Xi Ο O Π \Pi Ρ P Σ \Sigma Τ T Υ \Upsilon Φ \Phi Χ X Ψ \Psi Ω \Omega ± \pm ‖ \| − - ≤ \le ≥ \ge ∞ \infty
         √ \surd ₀ _0 ₁ _1 ₂ _2)");
  for (std::string letter, command; symbols >> letter >> command;) all[letter] = "\\ensuremath{" + command + "}";
  return all;
}

}  // namespace

std::string html_text(std::string_view text) {
  static const Substitutes substitutes{{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}};
  return substituted(text, substitutes);
}

std::string markdown_text(std::string_view text) {
  static const Substitutes substitutes = [] {
    Substitutes all{{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\n", " "}};
    for (const char special : std::string_view("\\`*_[]#|~$!^@")) all[{special}] = {'\\', special};
    return all;
  }();
  return substituted(text, substitutes);
}

std::string latex_text(std::string_view text) {
  static const Substitutes substitutes = latex_substitutes();
  return substituted(text, substitutes);
}

std::string terminal_text(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7F; }, ' ');
  return text;
}

}  // namespace riskcurve
