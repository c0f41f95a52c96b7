#include "simulators/store/folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "core/numerics/errors.hpp"
#include "core/numerics/fingerprint.hpp"
#include "simulators/study/text.hpp"

namespace riskcurve {

namespace fs = std::filesystem;

std::string content_hash(std::string_view bytes) { return Fingerprint().add(bytes).hex(); }

OutputFolder::OutputFolder(fs::path path, const std::vector<std::string>& names) : path_(std::move(path)) {
  const fs::path work = path_ / kWorkFolder;
  const auto check_names = [&] {
    for (const std::string& name : names) require_replaceable(name);
  };
  std::error_code error;
  if (!fs::exists(work, error)) check_names();  // leave no trace in somebody else's folder
  if (fs::create_directories(work, error); error) {
    const std::string message = fmt::format("{}: the folder cannot be made: {}", path_.string(), error.message());
    if (error == std::errc::no_space_on_device) throw RunError(message);
    throw InputError(message);
  }
  list_ = std::make_unique<File>(work / "written.txt", O_RDWR | O_CREAT);
  if (!list_->try_lock())
    throw InputError(fmt::format(
        "{}: the folder is in use by another riskcurve; wait for it, or choose another with --out", path_.string()));
  std::istringstream lines(list_->read(0, list_->size()));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t space = line.find(' ');
    if (space != std::string::npos && line.find('/') == std::string::npos)
      written_.emplace(line.substr(space + 1), line.substr(0, space));
  }
  check_names();
}

bool OutputFolder::is_ours(const std::string& name) const {
  const auto [first, last] = written_.equal_range(name);
  if (first == last || !fs::is_regular_file(fs::symlink_status(path_ / name))) return false;
  const std::string hash = content_hash(read_bytes(path_ / name, kNoLimit));
  return std::any_of(first, last, [&](const auto& entry) { return entry.second == hash; });
}

void OutputFolder::require_replaceable(const std::string& name) const {
  std::error_code error;
  if (!fs::exists(fs::symlink_status(path_ / name, error)) || is_ours(name)) return;
  throw InputError(fmt::format("{}: {}, so it will not be overwritten; move it, or choose another folder",
                               (path_ / name).string(),
                               written_.contains(name) ? "has been changed since riskcurve wrote it"
                                                       : "riskcurve has no record of writing this file"));
}

void OutputFolder::clear(const std::vector<std::string>& first) {
  if (written_.empty()) return;
  std::vector<std::string> names = first;
  for (const auto& [name, hash] : written_) names.push_back(name);
  for (const std::string& name : names) {
    if (is_ours(name)) fs::remove(path_ / name);
  }
  written_.clear();
  list_->truncate(0);
}

void OutputFolder::write(const Files& files, bool durable) {
  std::string lines = "\n";  // ends a torn line
  for (const auto& [name, bytes] : files) require_replaceable(name);
  for (const auto& [name, bytes] : files)
    lines += fmt::format("{} {}\n", written_.emplace(name, content_hash(bytes))->second, name);
  // Listed first, so that no crash leaves a file of ours that we would not recognise.
  list_->write(list_->size(), lines);
  if (durable) list_->sync();
  for (const auto& [name, bytes] : files) write_whole(path_ / name, bytes, path_ / kWorkFolder / "partial", durable);
}

}  // namespace riskcurve
