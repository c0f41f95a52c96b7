#include "simulators/store/progress_log.hpp"

#include <fcntl.h>

#include <cstring>

#include "core/numerics/errors.hpp"

namespace riskcurve {
namespace {

constexpr std::string_view kMagic = "riskcurve work 1";
constexpr auto kSyncInterval = std::chrono::seconds(5);
constexpr std::size_t kSlack = std::size_t{16} << 20U;

/// Then, for each batch that has draws: its number, its count of draws, and its sums. Then a checksum of it all.
struct RecordHead {
  std::uint64_t size;
  Fingerprint key;
  std::int64_t columns;
};
struct BatchHead {
  std::int64_t batch, done;
};

template <class T>
void append(std::string& bytes, const T* values, std::size_t count = 1) {
  bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

template <class T>
T taken(std::string_view bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof(T));
  return value;
}

std::uint64_t checksum(std::string_view bytes) { return Fingerprint().add(bytes).low; }

}  // namespace

ProgressLog::ProgressLog(std::filesystem::path path, Access access)
    : path_(std::move(path)),
      file_(std::make_unique<File>(path_, access == Access::write ? O_RDWR | O_CREAT : O_RDONLY)) {
  const std::string magic = file_->read(0, kMagic.size());
  if (magic.size() == kMagic.size() && magic.starts_with(kMagic.substr(0, kMagic.size() - 1)) && magic > kMagic &&
      magic.back() <= '9') {
    throw InputError(path_.string() + ": was written by a later version of riskcurve; upgrade, or use another folder");
  }
  end_ = kMagic.size();
  if (magic == kMagic) scan();
  if (access == Access::read) return;
  if (magic != kMagic) file_->write(0, kMagic);
  if (file_->size() > end_) file_->truncate(end_);
}

void ProgressLog::scan() {
  constexpr std::size_t kLeast = sizeof(RecordHead) + sizeof(std::uint64_t);
  for (const std::size_t size = file_->size(); size - end_ >= kLeast;) {
    const auto head = taken<RecordHead>(file_->read(end_, sizeof(RecordHead)), 0);
    if (head.size < kLeast || head.size > size - end_) return;
    const std::string record = file_->read(end_, head.size);
    const std::size_t body = head.size - sizeof(std::uint64_t);
    if (taken<std::uint64_t>(record, body) != checksum({record.data(), body})) return;
    index(head.key, head.size);
  }
}

void ProgressLog::index(const Fingerprint& key, std::size_t size) {
  Extent& extent = latest_[key];
  replaced_bytes_ += extent.size;
  extent = {end_, size};
  end_ += size;
}

void ProgressLog::load(const Fingerprint& key, Progress& progress) {
  std::unique_lock lock(mutex_);
  ++asked_;
  const auto found = latest_.find(key);
  if (found == latest_.end()) return;
  ++found_;
  const std::string record = file_->read(found->second.offset, found->second.size);
  lock.unlock();
  if (record.size() < sizeof(RecordHead) || taken<RecordHead>(record, 0).columns != progress.columns()) return;
  const std::size_t sums = progress.columns() * sizeof(Sum), step = sizeof(BatchHead) + sums;
  for (std::size_t at = sizeof(RecordHead); at + step < record.size(); at += step) {
    const auto [batch, done] = taken<BatchHead>(record, at);
    if (batch < 0 || batch >= progress.batches() || done <= progress.done[batch]) continue;
    progress.done[batch] = done;
    std::memcpy(progress.batch(batch), record.data() + at + sizeof(BatchHead), sums);
  }
}

void ProgressLog::save(const Fingerprint& key, const Progress& progress) {
  const auto started =
      static_cast<std::size_t>(std::ranges::count_if(progress.done, [](std::int64_t done) { return done > 0; }));
  if (started == 0) return;
  const RecordHead head{
      sizeof(RecordHead) + started * (sizeof(BatchHead) + progress.columns() * sizeof(Sum)) + sizeof(std::uint64_t),
      key, progress.columns()};
  std::string record;
  record.reserve(head.size);
  append(record, &head);
  for (Index batch = 0; batch < progress.batches(); ++batch) {
    const BatchHead batch_head{batch, progress.done[batch]};
    if (batch_head.done == 0) continue;
    append(record, &batch_head);
    append(record, progress.batch(batch), head.columns);
  }
  const std::uint64_t sum = checksum(record);
  append(record, &sum);

  const std::lock_guard lock(mutex_);
  file_->write(end_, record);
  index(key, record.size());
  if (replaced_bytes_ > end_ / 2 + kSlack) compact();
  if (std::chrono::steady_clock::now() - synced_ < kSyncInterval) return;
  file_->sync();
  synced_ = std::chrono::steady_clock::now();
}

void ProgressLog::compact() {
  const std::filesystem::path temporary = path_.string() + ".new";
  Extents moved;
  std::size_t end = kMagic.size();
  {
    const File fresh(temporary, O_WRONLY | O_CREAT | O_TRUNC);
    fresh.write(0, kMagic);
    for (const auto& [key, extent] : latest_) {
      fresh.write(end, file_->read(extent.offset, extent.size));
      moved[key] = {end, extent.size};
      end += extent.size;
    }
    fresh.sync();
  }
  std::filesystem::rename(temporary, path_);
  file_ = std::make_unique<File>(path_, O_RDWR);
  latest_ = std::move(moved);
  end_ = end;
  replaced_bytes_ = 0;
}

}  // namespace riskcurve
