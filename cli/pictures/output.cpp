// Writes beside the target and renames, and leaves no temporary file after an error or a signal.
#include "pictures/output.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <mutex>
#include <random>

#include "pictures/text.hpp"

namespace wavelane::pictures {

namespace fs = std::filesystem;

/// While any exists, a signal to stop is only noted. The last one to go raises it again.
class OutputFile::SignalHold {
 public:
  SignalHold() {
    const std::lock_guard lock(mutex_);
    if (holders_++ > 0) return;
    for (size_t i = 0; i < kSignals.size(); ++i) {
      handlers_[i] = std::signal(kSignals[i], [](int signal) { pending_ = signal; });
      if (handlers_[i] == SIG_IGN) std::signal(kSignals[i], SIG_IGN);
    }
  }
  SignalHold(const SignalHold&) = delete;
  SignalHold& operator=(const SignalHold&) = delete;
  ~SignalHold() {
    const std::lock_guard lock(mutex_);
    if (--holders_ > 0) return;
    for (size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], handlers_[i]);
    if (const int signal = pending_.exchange(0)) std::raise(signal);
  }

  static bool interrupted() { return pending_ != 0; }

 private:
  // Static, because the handling of signals belongs to the process.
  static constexpr std::array kSignals = {SIGHUP, SIGINT, SIGTERM};
  static inline std::array<void (*)(int), kSignals.size()> handlers_;
  static inline std::atomic<int> pending_;
  static inline std::mutex mutex_;
  static inline int holders_;
};

std::optional<FileId> file_id(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

bool is_standard_output(const fs::path& path) {
  struct stat status {};
  return path == "-" || (::fstat(STDOUT_FILENO, &status) == 0 &&
                         file_id(path) == FileId(status.st_dev, status.st_ino));
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return is_standard_output(path) || fs::is_other(path, ignored);
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  constexpr size_t kBufferSize = size_t{256} << 10;
  buffer_.resize(kBufferSize);
  file_ = is_stream(path_) ? open_stream() : open_temporary();
  if (file_ == nullptr) fail_to_write();
  std::setvbuf(file_, buffer_.data(), _IOFBF, buffer_.size());
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

std::FILE* OutputFile::open_stream() const {
  // Opening /dev/stdout anew would empty a file that the shell is appending to.
  return is_standard_output(path_) ? ::fdopen(::dup(STDOUT_FILENO), "wb")
                                   : std::fopen(path_.c_str(), "wb");
}

std::FILE* OutputFile::open_temporary() {
  std::error_code error;
  // Found now, since the rename would fail only after other files of a set had their names.
  if (fs::is_directory(path_, error)) {
    fail(ErrorKind::io, "cannot write ", path_.string(), ": it is a folder");
  }
  target_ = fs::canonical(path_, error);
  if (error) target_ = path_;
  hold_ = std::make_unique<SignalHold>();
  std::random_device random;
  temporary_ = target_.parent_path() / text(".wavelane-", std::hex, random(), random(), ".tmp");
  // Unlike mkstemp, this leaves the permissions to the umask.
  return std::fopen(temporary_.c_str(), "wbx");
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (SignalHold::interrupted()) fail(ErrorKind::cancelled, "interrupted");
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail_to_write();
}

void OutputFile::close() {
  if (file_ != nullptr && std::fclose(std::exchange(file_, nullptr)) != 0) fail_to_write();
  buffer_ = std::vector<char>();
}

void OutputFile::commit() {
  close();
  if (temporary_.empty()) return;
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to_write();
  temporary_.clear();
}

void OutputFile::fail_to_write() const {
  fail_system("cannot write ", path_ == "-" ? "to standard output" : path_.c_str());
}

}  // namespace wavelane::pictures
