#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace riskcurve {

/// An open file. Every failure is a RunError that names it.
class File {
 public:
  /// `flags` are those of open(2).
  File(std::filesystem::path path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  std::size_t size() const;
  /// Shorter than `count` at the end of the file.
  std::string read(std::size_t offset, std::size_t count) const;
  void write(std::size_t offset, std::string_view bytes) const;
  void truncate(std::size_t size) const;
  void sync() const;
  /// False if another process holds the lock. It lasts until the file is closed, however the process ends.
  bool try_lock() const;

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  int descriptor_;
};

/// Writes `temporary` and renames it, so that `path` appears whole or not at all. `durable` makes that hold after a
/// power cut too, at the cost of waiting for the disk.
void write_whole(const std::filesystem::path& path, std::string_view bytes, const std::filesystem::path& temporary,
                 bool durable);

/// A new private folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();
  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace riskcurve
