// Sources in memory and in files.
#include "wavelane/source.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/fail.hpp"

namespace wavelane {
namespace {

class MemorySource final : public Source {
 public:
  explicit MemorySource(std::span<const uint8_t> bytes) : bytes_(bytes) {}
  explicit MemorySource(std::vector<uint8_t>&& bytes) : owned_(std::move(bytes)), bytes_(owned_) {}

  uint64_t size() const override { return bytes_.size(); }
  const uint8_t* data() const override { return bytes_.data(); }
  void read(uint64_t offset, std::span<uint8_t> out) const override {
    std::copy_n(bytes_.data() + offset, out.size(), out.data());
  }

 private:
  std::vector<uint8_t> owned_;
  std::span<const uint8_t> bytes_;
};

std::string system_cause() { return std::generic_category().message(errno); }

// Reads and does not map: a mapped file that shrinks raises a signal.
class FileSource final : public Source {
 public:
  explicit FileSource(const std::filesystem::path& path)
      : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
    if (descriptor_ < 0) fail(ErrorKind::io, "cannot open the file: ", system_cause());
    struct stat status {};
    if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
      ::close(descriptor_);
      fail(ErrorKind::io, "the input is not a regular file");
    }
    size_ = uint64_t(status.st_size);
  }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;
  ~FileSource() override { ::close(descriptor_); }

  uint64_t size() const override { return size_; }
  bool is_local() const override { return true; }

  void read(uint64_t offset, std::span<uint8_t> out) const override {
    constexpr size_t kMostAtOnce = size_t{1} << 30;
    while (!out.empty()) {
      const ssize_t count =
          ::pread(descriptor_, out.data(), std::min(out.size(), kMostAtOnce), off_t(offset));
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) fail_at(offset, ErrorKind::io, "cannot read the file: ", system_cause());
      if (count == 0) fail_at(offset, ErrorKind::io, "the file shrank while it was being read");
      offset += uint64_t(count);
      out = out.subspan(size_t(count));
    }
  }

 private:
  int descriptor_;
  uint64_t size_ = 0;
};

}  // namespace

std::shared_ptr<const Source> memory_source(std::span<const uint8_t> bytes) {
  return std::make_shared<MemorySource>(bytes);
}

std::shared_ptr<const Source> memory_source(std::vector<uint8_t>&& bytes) {
  return std::make_shared<MemorySource>(std::move(bytes));
}

std::shared_ptr<const Source> file_source(const std::filesystem::path& path) {
  return std::make_shared<FileSource>(path);
}

}  // namespace wavelane
