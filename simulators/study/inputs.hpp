#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

#include "core/numerics/block.hpp"
#include "core/numerics/fingerprint.hpp"
#include "simulators/study/sheet.hpp"

namespace riskcurve {

/// The files that a study names. Each is read once, so every cell of a sweep sees the same contents.
class Inputs {
 public:
  struct File {
    Sheet sheet;
    Fingerprint fingerprint;
    /// Rows for areas without an observation. They are no part of the model, and only their regressors are read.
    std::set<std::size_t> unobserved;
  };

  /// Files are found relative to `folder`, unless `stored` has their text.
  Inputs(std::filesystem::path folder, std::map<std::string, std::string> stored)
      : folder_(std::move(folder)), stored_(std::move(stored)) {}

  const File& get(const std::string& name);
  /// The text of each file that was read, by its name in the study. It lasts as long as this does.
  std::map<std::string, std::string_view> texts() const;

  /// Numbers that stand in for a file, in a run that is not saved. Call it before any file is read.
  void provide(const std::string& name, Matrix values) { provided_[name] = std::move(values); }
  const Matrix* provided(const std::string& name) const {
    return provided_.contains(name) ? &provided_.at(name) : nullptr;
  }
  /// Call it before any file is read.
  void hold_out(std::filesystem::path file, std::set<std::size_t> rows);
  std::ptrdiff_t unobserved_count() const { return std::ssize(held_rows_); }

 private:
  std::filesystem::path folder_, held_file_;
  std::set<std::size_t> held_rows_;
  std::map<std::string, std::string> stored_;
  std::map<std::string, Matrix> provided_;
  mutable std::mutex mutex_;
  std::map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace riskcurve
