#pragma once

#include "simulators/study/arrays.hpp"

namespace riskcurve {

template <class Product>
struct Bound {
  std::string name;
  Product product;
  Fingerprint fingerprint;  // of its kind, its settings, and the files and estimators that they name
};

/// One table of a study, as a kind reads it.
class TableOptions final : public Options {
 public:
  using FindEstimator = std::function<Bound<std::shared_ptr<const Estimator>>(const Setting& name)>;

  TableOptions(Setting table, Inputs& inputs, FindEstimator find_estimator)
      : table_(std::move(table)),
        arrays_(inputs),
        find_estimator_(std::move(find_estimator)),
        fingerprint_(table_.value.fingerprint()) {}

  bool has(const std::string& key) const override { return table_.has(key); }
  bool is_text(const std::string& key, const std::string& text) override;
  double number(const std::string& key) override { return table_[key].number(); }
  bool flag(const std::string& key, bool fallback) override { return has(key) ? table_[key].flag() : fallback; }
  std::string choice(const std::string& key, const std::vector<std::string>& allowed) override {
    return allowed[has(key) ? table_[key].choice(allowed) : 0];
  }
  Vector vector(const std::string& key, Index length) override;
  Operator matrix(const std::string& key, Index size, Definite need) override;
  std::optional<Index> size_of(const std::string& key) override {
    return has(key) ? arrays_.size_of(table_[key]) : std::nullopt;
  }
  Formula formula(const std::string& key, const std::string& variable,
                  std::map<std::string, double> constants) override;
  Target target(const std::string& key, const Model& model, const std::string& fallback) override;
  std::vector<Target> targets(const std::string& key, const Model& model) override;
  std::shared_ptr<const Estimator> estimator(const std::string& key) override;
  [[noreturn]] void refuse(const std::string& key, const std::string& reason) const override;

  Fingerprint fingerprint() const { return Fingerprint(fingerprint_).add(arrays_.fingerprint()); }

 private:
  Setting table_;
  ArrayReader arrays_;
  FindEstimator find_estimator_;
  Fingerprint fingerprint_;
};

}  // namespace riskcurve
