#pragma once

#include <functional>
#include <map>

#include "simulators/store/files.hpp"

namespace riskcurve {

/// Contents, or hashes, by file name.
using Files = std::map<std::string, std::string>;

/// A folder of output, locked for as long as this lives. It replaces or removes a file only if riskcurve wrote it and
/// nobody has changed it, which it knows from the hashes in its own list.
class OutputFolder {
 public:
  static constexpr std::string_view kWorkFolder = "riskcurve-work";

  /// Makes the folder. Throws InputError if it is in use, or if one of `names` is there and is not ours.
  OutputFolder(std::filesystem::path path, const std::vector<std::string>& names);

  const std::filesystem::path& path() const { return path_; }
  /// Removes our files, in the order of `first` and then the rest.
  void clear(const std::vector<std::string>& first);
  /// Writes each file whole, or none if one would replace a file that is not ours.
  void write(const Files& files, bool durable = false);

 private:
  bool is_ours(const std::string& name) const;
  void require_replaceable(const std::string& name) const;

  std::filesystem::path path_;
  std::unique_ptr<File> list_;
  std::multimap<std::string, std::string> written_;  // hashes by name
};

std::string content_hash(std::string_view bytes);

}  // namespace riskcurve
