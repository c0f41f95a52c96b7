#include <fmt/format.h>

// toml++ asserts on some malformed input that it goes on to report properly, and assumes the assertions in a release
// build.
#define TOML_ASSERT(condition) static_cast<void>(0)
#undef NDEBUG
#include <toml++/toml.h>

#include <algorithm>

#include "core/numerics/errors.hpp"
#include "simulators/study/value.hpp"

namespace riskcurve {
namespace {

constexpr int kMaxDepth = 16;

Value converted(const toml::node& node, const Value& blank, bool has_lines, int depth) {
  Value value = blank;
  value.line = has_lines ? std::max<std::uint32_t>(1, node.source().begin.line) : 0;
  const auto refuse = [&](const char* reason) {
    throw InputError(fmt::format("{}:{}: {}", *value.origin, value.line, reason));
  };
  if (depth > kMaxDepth) refuse("values are nested too deeply");
  if (const toml::table* table = node.as_table()) {
    std::vector<std::pair<const toml::key*, const toml::node*>> members;  // toml++ holds them in alphabetical order
    for (const auto& [key, child] : *table) members.emplace_back(&key, &child);
    std::ranges::sort(members,
                      [](const auto& a, const auto& b) { return a.first->source().begin < b.first->source().begin; });
    for (const auto& [key, child] : members) {
      value.keys.emplace_back(key->str());
      value.items.push_back(converted(*child, blank, has_lines, depth + 1));
    }
  } else if (const toml::array* list = node.as_array()) {
    value.type = Value::Type::list;
    for (const toml::node& child : *list) value.items.push_back(converted(child, blank, has_lines, depth + 1));
  } else {
    value.type = Value::Type::scalar;
    if (node.is_boolean()) value.scalar = node.as_boolean()->get();
    if (node.is_integer()) value.scalar = node.as_integer()->get();
    if (node.is_floating_point()) value.scalar = node.as_floating_point()->get();
    if (node.is_string()) value.scalar = node.as_string()->get();
    if (value.scalar.index() == 0) refuse("a study has no dates or times; put text in quotes");
  }
  return value;
}

/// toml++ recurses once for each part of a dotted key, without a limit.
void refuse_deep_keys(const std::string& text, const std::string& origin) {
  constexpr int kMostDots = 500;
  int dots = 0, line = 1;
  for (const char c : text) {
    dots = c == '\n' || c == ',' ? 0 : dots + static_cast<int>(c == '.');
    line += static_cast<int>(c == '\n');
    if (dots > kMostDots) throw InputError(fmt::format("{}:{}: a key is nested too deeply", origin, line));
  }
}

}  // namespace

Value parse_toml(const std::string& text, const std::string& origin, bool has_lines) {
  refuse_deep_keys(text, origin);
  try {
    return converted(toml::parse(text), {.origin = std::make_shared<const std::string>(origin)}, has_lines, 0);
  } catch (const toml::parse_error& error) {
    const bool curly = text.find("\u201c") != std::string::npos;
    throw InputError(fmt::format("{}{}: this is not valid TOML: {}{}", origin,
                                 has_lines ? fmt::format(":{}", error.source().begin.line) : "", error.description(),
                                 curly ? " (the file has curly quotes; TOML needs straight ones)" : ""));
  }
}

}  // namespace riskcurve
