#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <set>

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
  /// The text of each file that was read, by its name in the study.
  std::map<std::string, std::string> texts() const;
  /// Call it before any file is read.
  void hold_out(std::filesystem::path file, std::set<std::size_t> rows);
  std::ptrdiff_t unobserved_count() const { return std::ssize(held_rows_); }

 private:
  std::filesystem::path folder_, held_file_;
  std::set<std::size_t> held_rows_;
  std::map<std::string, std::string> stored_;
  mutable std::mutex mutex_;
  std::map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace riskcurve
