#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/numerics/errors.hpp"
#include "core/numerics/fingerprint.hpp"
#include "simulators/study/frame.hpp"

namespace riskcurve {

/// A TOML value that keeps its tables in the order of the file, and knows where it was written, even once copied.
struct Value {
  enum class Type { scalar, list, table };

  Type type = Type::table;
  Field scalar;
  std::vector<Value> items;       // of a list or a table
  std::vector<std::string> keys;  // of a table
  std::shared_ptr<const std::string> origin;
  std::uint32_t line = 0;  // 0 if it came from the command line

  bool is_list() const { return type == Type::list; }
  bool is_table() const { return type == Type::table; }
  bool is_number() const {
    return std::holds_alternative<double>(scalar) || std::holds_alternative<std::int64_t>(scalar);
  }
  const std::string* text() const { return std::get_if<std::string>(&scalar); }
  /// Needs is_number().
  double number() const;
  const Value* find(const std::string& key) const;
  Value* find(const std::string& key);
  void erase(const std::string& key);

  std::string inline_toml() const;
  /// How it stands in a table's cell.
  Field label() const;
  /// It ignores the order of keys, and whether a number was typed as an integer.
  Fingerprint fingerprint() const;
};

/// Throws InputError. `origin` names the text in messages.
Value parse_toml(const std::string& text, const std::string& origin, bool has_lines = true);

/// A table as a TOML file.
std::string to_toml(const Value& table);

/// An InputError that names its file, line and key.
struct SettingError : InputError {
  using InputError::InputError;
};

/// A value with its dotted key, for reading it and for saying what is wrong with it.
struct Setting {
  const Value& value;
  std::string key;

  [[noreturn]] void refuse(const std::string& reason) const;
  bool has(const std::string& name) const { return value.find(name) != nullptr; }
  /// Refuses a key that is missing.
  Setting operator[](const std::string& name) const;
  /// An entry of a list, or a member of a table.
  Setting item(std::size_t i) const;
  /// Refuses anything but a table with only these keys.
  void allow_only(const std::vector<std::string>& names) const;

  double number() const;
  std::int64_t whole(std::int64_t least, std::int64_t most) const;
  bool flag() const;
  const std::string& text() const;
  /// The position of its text among `allowed`.
  std::size_t choice(const std::vector<std::string>& allowed) const;
  /// A list's items, or itself if it is no list.
  std::vector<Setting> one_or_many() const;
};

}  // namespace riskcurve
