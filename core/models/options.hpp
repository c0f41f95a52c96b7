#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/models/model.hpp"
#include "core/numerics/formula.hpp"

namespace riskcurve {

class Estimator;

/// The largest length of θ, and the largest for which a p × p array is formed.
inline constexpr Index kMaxLength = 10'000'000;
inline constexpr Index kMaxDenseLength = 10'000;

enum class Definite { positive, semi };

/// The keys of one table of a study. Every getter refuses a missing or bad value, naming its file, line and key.
class Options {
 public:
  virtual ~Options() = default;

  virtual bool has(const std::string& key) const = 0;
  virtual bool is_text(const std::string& key, const std::string& text) = 0;
  /// Finite.
  virtual double number(const std::string& key) = 0;
  virtual bool flag(const std::string& key, bool fallback) = 0;
  /// The first of `allowed` is the default.
  virtual std::string choice(const std::string& key, const std::vector<std::string>& allowed) = 0;
  /// Zero by default.
  virtual Vector vector(const std::string& key, Index length) = 0;
  /// Symmetric, and the identity by default.
  virtual Operator matrix(const std::string& key, Index size, Definite need) = 0;
  /// The length of a vector or matrix that has one of its own, as a list or a file does.
  virtual std::optional<Index> size_of(const std::string& key) = 0;
  /// It may also use the table's `parameters`.
  virtual Formula formula(const std::string& key, const std::string& variable,
                          std::map<std::string, double> constants) = 0;
  /// `fallback` is "mean", "pooled" or, for the origin, empty.
  virtual Target target(const std::string& key, const Model& model, const std::string& fallback) = 0;
  virtual std::vector<Target> targets(const std::string& key, const Model& model) = 0;
  /// The study's estimator that the key names.
  virtual std::shared_ptr<const Estimator> estimator(const std::string& key) = 0;
  /// Throws InputError.
  [[noreturn]] virtual void refuse(const std::string& key, const std::string& reason) const = 0;

  double number_or(const std::string& key, double fallback) { return has(key) ? number(key) : fallback; }
  double positive(const std::string& key);
  double non_negative(const std::string& key);
  Index whole(const std::string& key, Index least, Index most);
  /// Refuses a table that gives both.
  void exclusive(const std::string& first, const std::string& second) const;
};

struct KeyHelp {
  std::string name, meaning;
};

/// A value of `kind` in a study. `make` binds it: that is where conditions are checked and tables are built.
template <class Product>
struct Kind {
  std::string name, summary;
  std::vector<KeyHelp> keys;
  /// TOML for a valid instance with p = 6, which the contract check runs. It may name an estimator `base`.
  std::string example;
  std::function<Product(Options&, const ModelPtr&)> make;
  /// Part of the key of saved work. Give a new one when the kind's numbers change.
  std::string version;
};

using ModelKind = Kind<ModelPtr>;

}  // namespace riskcurve
