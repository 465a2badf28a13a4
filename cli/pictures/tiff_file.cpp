// Feeds libtiff from a source, and turns its messages into errors.
#include "pictures/tiff_file.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>

#include "pictures/text.hpp"

namespace wavelane::pictures {
namespace {

// Before version 4.5, libtiff has only handlers that the whole process shares.
thread_local std::array<char, 256> first_error;

void on_error(const char* /*module*/, const char* format, va_list arguments) {
  if (first_error[0] == '\0')
    std::vsnprintf(first_error.data(), first_error.size(), format, arguments);
}

// libjpeg only warns of damaged data, and makes up the pixels.
void on_warning(const char* module, const char* format, va_list arguments) {
  if (module != nullptr && std::string_view(module) == "JPEGLib")
    on_error(module, format, arguments);
}

}  // namespace

TiffFile::TiffFile(const Source& source) : source_(source) {
  static std::once_flag handlers;
  std::call_once(handlers, [] {
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(on_warning);
  });
  first_error = {};
  // No mapping, and no chopping of long strips into many small reads.
  tiff_.reset(TIFFClientOpen(
      "TIFF", "rmc", this, on_read, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; },
      on_seek, [](thandle_t) { return 0; },
      [](thandle_t self) { return toff_t{static_cast<TiffFile*>(self)->source_.size()}; }, nullptr,
      nullptr));
  if (!tiff_) fail_to_read();
}

void TiffFile::turn_to(uint32_t page) const {
  const uint32_t pages = page_count();
  if (page >= pages)
    fail(ErrorKind::invalid, "there is no page ", page, ": the last is ", pages - 1);
  if (TIFFSetDirectory(handle(), page) == 0) fail_to_read();
}

std::vector<uint32_t> TiffFile::read_rgba(uint32_t width, uint32_t height) const {
  std::vector<uint32_t> pixels(size_t{width} * height);
  const int stored = field<uint16_t>(TIFFTAG_ORIENTATION).value_or(ORIENTATION_TOPLEFT);
  first_error = {};
  const int done = TIFFReadRGBAImageOriented(handle(), width, height, pixels.data(), stored, 1);
  if (done == 0 || first_error[0] != '\0') fail_to_read();
  return pixels;
}

void TiffFile::read_block(uint32_t x, uint32_t y, uint16_t plane, std::span<uint8_t> out) const {
  TIFF* const tiff = handle();
  const auto size = tmsize_t(out.size());
  const bool tiled = TIFFIsTiled(tiff) != 0;
  const uint32_t block =
      tiled ? TIFFComputeTile(tiff, x, y, 0, plane) : TIFFComputeStrip(tiff, y, plane);
  first_error = {};
  if (TIFFGetStrileByteCount(tiff, block) == 0 && !ran_out_) {
    fail(ErrorKind::unsupported, "the TIFF file is sparse or unfinished: it has no data at ", x,
         ",", y);
  }
  const tmsize_t count = tiled ? TIFFReadEncodedTile(tiff, block, out.data(), size)
                               : TIFFReadEncodedStrip(tiff, block, out.data(), size);
  if (count != size || first_error[0] != '\0') fail_to_read();
}

tmsize_t TiffFile::on_read(thandle_t self, void* out, tmsize_t count) {
  TiffFile& file = *static_cast<TiffFile*>(self);
  const uint64_t start = std::min(file.position_, file.source_.size());
  const uint64_t size = std::min<uint64_t>(count, file.source_.size() - start);
  file.ran_out_ |= size < uint64_t(count);
  try {
    file.source_.read(start, {static_cast<uint8_t*>(out), size});
  } catch (const Error& error) {  // libtiff does not expect to be unwound.
    std::snprintf(first_error.data(), first_error.size(), "%s", error.what());
    return -1;
  }
  file.position_ += size;
  return tmsize_t(size);
}

toff_t TiffFile::on_seek(thandle_t self, toff_t offset, int origin) {
  TiffFile& file = *static_cast<TiffFile*>(self);
  if (origin == SEEK_CUR) offset += file.position_;
  if (origin == SEEK_END) offset += file.source_.size();
  return file.position_ = offset;
}

void TiffFile::fail_to_read() const {
  if (ran_out_) fail(ErrorKind::truncated, "the TIFF file is cut off");
  fail(ErrorKind::invalid, "cannot read the TIFF file: ",
       first_error[0] != '\0' ? first_error.data() : "a strip or tile is too short");
}

}  // namespace wavelane::pictures
