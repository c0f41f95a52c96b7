#include "simulators/study/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/numerics/errors.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {
namespace {

std::string toml_string(const std::string& text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += static_cast<unsigned char>(c) < 0x20 || c == 0x7f ? fmt::format("\\u{:04x}", static_cast<int>(c))
                                                             : std::string(1, c);
  }
  return out + '"';
}

std::string toml_key(const std::string& key) {
  const bool bare = !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return c < 0x80 && (std::isalnum(c) || c == '_' || c == '-');
  });
  return bare ? key : toml_string(key);
}

/// Tables get headers down to `depth`, and are inline below it.
void write_table(std::string& out, const Value& table, const std::string& path, int depth) {
  const auto is_section = [&](std::size_t i) { return depth > 0 && table.items[i].is_table(); };
  std::string body;
  for (std::size_t i = 0; i < table.keys.size(); ++i) {
    if (!is_section(i)) body += fmt::format("{} = {}\n", toml_key(table.keys[i]), table.items[i].inline_toml());
  }
  if (!path.empty() && (!body.empty() || table.keys.empty()))
    out += fmt::format("{}[{}]\n", out.empty() ? "" : "\n", path);
  out += body;
  for (std::size_t i = 0; i < table.keys.size(); ++i) {
    const bool has_subsections = path.empty() && table.keys[i] != "model" && table.keys[i] != "theta";
    if (is_section(i))
      write_table(out, table.items[i], (path.empty() ? "" : path + ".") + toml_key(table.keys[i]),
                  has_subsections ? 1 : 0);
  }
}

}  // namespace

double Value::number() const {
  const auto* whole = std::get_if<std::int64_t>(&scalar);
  return whole ? static_cast<double>(*whole) : std::get<double>(scalar);
}

const Value* Value::find(const std::string& key) const {
  const auto at = std::ranges::find(keys, key);
  return at == keys.end() ? nullptr : &items[at - keys.begin()];
}

Value* Value::find(const std::string& key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

void Value::erase(const std::string& key) {
  const auto at = std::ranges::find(keys, key);
  if (at == keys.end()) return;
  items.erase(items.begin() + (at - keys.begin()));
  keys.erase(at);
}

std::string Value::inline_toml() const {
  if (type == Type::scalar) return text() ? toml_string(*text()) : to_text(scalar);
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < items.size(); ++i)
    parts.push_back((is_table() ? toml_key(keys[i]) + " = " : "") + items[i].inline_toml());
  return is_list() ? "[" + joined(parts, ", ") + "]" : "{ " + joined(parts, ", ") + " }";
}

Field Value::label() const { return type == Type::scalar ? scalar : inline_toml(); }

Fingerprint Value::fingerprint() const {
  Fingerprint result{static_cast<std::uint64_t>(type), items.size()};
  if (type == Type::scalar) return is_number() ? result.add(number()) : result.add(inline_toml());
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  if (is_table()) std::ranges::sort(order, {}, [&](std::size_t i) -> const std::string& { return keys[i]; });
  for (const std::size_t i : order) result.add(is_table() ? keys[i] : "").add(items[i].fingerprint());
  return result;
}

std::string to_toml(const Value& table) {
  std::string out;
  write_table(out, table, "", 1);
  return out;
}

void Setting::refuse(const std::string& reason) const {
  const std::string line = value.line > 0 ? fmt::format(":{}", value.line) : "";
  throw SettingError(fmt::format("{}{}: `{}`: {}", value.origin ? *value.origin : "study", line, key, reason));
}

Setting Setting::operator[](const std::string& name) const {
  const Value* child = value.find(name);
  Setting result{child ? *child : value, key.empty() ? name : key + "." + name};
  if (!child) result.refuse("is required");
  return result;
}

Setting Setting::item(std::size_t i) const {
  return {value.items[i], value.is_table() ? key + "." + value.keys[i] : key};
}

void Setting::allow_only(const std::vector<std::string>& names) const {
  if (!value.is_table()) refuse("must be a table");
  for (const std::string& name : value.keys) {
    if (std::ranges::count(names, name) == 0) (*this)[name].refuse("is not a known key" + suggestion(name, names));
  }
}

double Setting::number() const {
  if (!value.is_number())
    refuse(value.text() ? fmt::format("must be a number, not the text {}", value.inline_toml()) : "must be a number");
  if (!(std::abs(value.number()) < 1e150)) refuse("must be finite, and below 1e150 in size");
  return value.number();
}

std::int64_t Setting::whole(std::int64_t least, std::int64_t most) const {
  const auto* exact = std::get_if<std::int64_t>(&value.scalar);
  const double size = number();
  const bool fits = size == std::floor(size) && std::abs(size) < 9e18;
  const std::int64_t result = exact ? *exact : (fits ? static_cast<std::int64_t>(size) : 0);
  if ((!exact && !fits) || result < least || result > most)
    refuse(fmt::format("must be a whole number from {} to {}, not {}", least, most, value.inline_toml()));
  return result;
}

bool Setting::flag() const {
  const bool* flag = std::get_if<bool>(&value.scalar);
  if (!flag) refuse("must be true or false, without quotes");
  return *flag;
}

const std::string& Setting::text() const {
  if (!value.text()) refuse("must be text in quotes");
  return *value.text();
}

std::size_t Setting::choice(const std::vector<std::string>& allowed) const {
  const auto found = std::ranges::find(allowed, text());
  if (found == allowed.end())
    refuse(fmt::format("{} is not known{}", value.inline_toml(), suggestion(text(), allowed)));
  return static_cast<std::size_t>(found - allowed.begin());
}

std::vector<Setting> Setting::one_or_many() const {
  if (!value.is_list()) return {*this};
  std::vector<Setting> items;
  for (std::size_t i = 0; i < value.items.size(); ++i) items.push_back(item(i));
  return items;
}

}  // namespace riskcurve
