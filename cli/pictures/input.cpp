// Opens a file or a pipe as a source of bytes.
#include <cstdio>

#include "pictures/byte_stream.hpp"
#include "pictures/pictures.hpp"
#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

// Formats are read by position, which a pipe cannot do, so all of it is kept.
std::shared_ptr<const Source> read_pipe(std::FILE* pipe, const Limits& limits) {
  constexpr size_t kStep = size_t{64} << 10;
  std::vector<uint8_t> bytes;
  while (std::feof(pipe) == 0) {
    const size_t size = bytes.size();
    bytes.resize(size + kStep);
    bytes.resize(size + std::fread(bytes.data() + size, 1, kStep, pipe));
    if (std::ferror(pipe) != 0) fail_system("cannot read the input");
    require_memory(bytes.size(), "the piped input", limits);
  }
  return memory_source(std::move(bytes));
}

}  // namespace

std::shared_ptr<const Source> open_input(const std::filesystem::path& path, const Limits& limits) {
  if (path == "-") return read_pipe(stdin, limits);
  std::error_code ignored;
  if (!std::filesystem::is_other(path, ignored)) return file_source(path);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(std::fopen(path.c_str(), "rb"),
                                                             std::fclose);
  if (!pipe) fail_system("cannot open the file");
  return read_pipe(pipe.get(), limits);
}

}  // namespace wavelane::pictures
