#include "simulators/study/inputs.hpp"

#include "simulators/study/text.hpp"

namespace riskcurve {

const Inputs::File& Inputs::get(const std::string& name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = files_.find(name); known != files_.end()) return *known->second;
  const std::filesystem::path path = folder_ / name;
  const auto stored = stored_.find(name);
  std::string text = stored != stored_.end() ? stored->second : read_text(path, kMaxDataBytes);
  const Fingerprint fingerprint = Fingerprint().add(text);
  std::error_code error;
  const bool held = std::filesystem::equivalent(path, held_file_, error);
  std::unique_ptr<File> file(
      new File{{path.string(), std::move(text)}, fingerprint, held ? held_rows_ : std::set<std::size_t>()});
  return *files_.emplace(name, std::move(file)).first->second;
}

std::map<std::string, std::string_view> Inputs::texts() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string_view> texts;
  for (const auto& [name, file] : files_) texts.emplace(name, file->sheet.text());
  return texts;
}

void Inputs::hold_out(std::filesystem::path file, std::set<std::size_t> rows) {
  held_file_ = std::move(file);
  held_rows_ = std::move(rows);
}

}  // namespace riskcurve
