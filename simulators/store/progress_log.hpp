#pragma once

#include <chrono>
#include <mutex>
#include <unordered_map>

#include "core/engine/sums.hpp"
#include "simulators/store/files.hpp"

namespace riskcurve {

/// Saved work, as an append-only file of checksummed records. docs/formats.md gives the layout.
class ProgressLog final : public WorkStore {
 public:
  enum class Access { read, write };

  /// Whatever follows the first damaged record is dropped, and so computed again.
  ProgressLog(std::filesystem::path path, Access access);

  void load(const Fingerprint& key, Progress& progress) override;
  void save(const Fingerprint& key, const Progress& progress) override;

  /// The share of the pieces asked for that the file had, whole or in part.
  double reused() const { return asked_ == 0 ? 0 : static_cast<double>(found_) / static_cast<double>(asked_); }

 private:
  struct Extent {
    std::size_t offset = 0, size = 0;
  };
  struct LowWord {
    std::size_t operator()(const Fingerprint& key) const noexcept { return key.low; }
  };
  using Extents = std::unordered_map<Fingerprint, Extent, LowWord>;

  void scan();
  void index(const Fingerprint& key, std::size_t size);
  /// Drops the records that later ones have replaced.
  void compact();

  std::filesystem::path path_;
  std::unique_ptr<File> file_;
  std::mutex mutex_;
  Extents latest_;
  std::size_t end_ = 0, replaced_bytes_ = 0, asked_ = 0, found_ = 0;
  std::chrono::steady_clock::time_point synced_ = std::chrono::steady_clock::now();
};

}  // namespace riskcurve
