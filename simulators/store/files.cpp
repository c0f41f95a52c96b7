#include "simulators/store/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstring>

#include "core/numerics/errors.hpp"

namespace riskcurve {

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail();
}

File::~File() { close(descriptor_); }

void File::fail() const { throw RunError(fmt::format("{}: {}", path_.string(), std::strerror(errno))); }

std::size_t File::size() const {
  const off_t end = lseek(descriptor_, 0, SEEK_END);
  if (end < 0) fail();
  return static_cast<std::size_t>(end);
}

std::string File::read(std::size_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  for (std::size_t got = 0; got < bytes.size();) {
    const ssize_t part = pread(descriptor_, bytes.data() + got, count - got, static_cast<off_t>(offset + got));
    if (part < 0) fail();
    if (part == 0) bytes.resize(got);
    got += part;
  }
  return bytes;
}

void File::write(std::size_t offset, std::string_view bytes) const {
  for (std::size_t put = 0; put < bytes.size();) {
    const ssize_t part = pwrite(descriptor_, bytes.data() + put, bytes.size() - put, static_cast<off_t>(offset + put));
    if (part < 0) fail();
    put += part;
  }
}

void File::truncate(std::size_t size) const {
  if (ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail();
}

void File::sync() const {
  if (fdatasync(descriptor_) != 0) fail();
}

bool File::try_lock() const {
  // Some cluster file systems are mounted without locks, and must still be usable.
  return flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void write_whole(const std::filesystem::path& path, std::string_view bytes, const std::filesystem::path& temporary,
                 bool durable) {
  try {
    const File file(temporary, O_WRONLY | O_CREAT | O_TRUNC);
    file.write(0, bytes);
    if (durable) file.sync();
  } catch (const RunError&) {
    unlink(temporary.c_str());
    throw;
  }
  std::filesystem::rename(temporary, path);
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "riskcurve-XXXXXX";
  if (!mkdtemp(name.data())) throw RunError(fmt::format("{}: {}", name, std::strerror(errno)));
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace riskcurve
