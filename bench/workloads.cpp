// Reads workloads from files, and makes the standard ones with the peers' encoders.
#include "workloads.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <iostream>
#include <optional>

#include "contenders.hpp"
#include "pictures/pictures.hpp"

namespace wavelane::bench {
namespace {

namespace fs = std::filesystem;

struct Subject {
  const char* name;
  const char* file;
  std::optional<Region> crop;
};

constexpr std::array<Subject, 5> kSubjects{{
    {"photo", "photo.jpg"},
    {"xray", "xray.j2k"},
    {"cinema", "cinema.j2c"},
    {"tile", "histology.j2k", Region{200, 100, 256, 256}},
    {"slice", "xray.j2k", Region{700, 800, 512, 512}},
}};

constexpr std::array<std::optional<double>, 2> kRatios{std::nullopt, 12};

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::vector<uint8_t> read_file(const fs::path& path) {
  const auto source = file_source(path);
  std::vector<uint8_t> bytes(source->size());
  source->read(0, bytes);
  return bytes;
}

/// Writes under another name first, so that an interrupted run leaves no cut-off stream.
void write_file(const fs::path& path, std::span<const uint8_t> bytes) {
  fs::create_directories(path.parent_path());
  const fs::path unfinished = fs::path(path) += ".part";
  std::ofstream file(unfinished, std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
  file.close();
  if (!file) throw std::runtime_error("cannot write " + unfinished.string());
  fs::rename(unfinished, path);
}

Picture load(const Subject& subject, const fs::path& folder) {
  const fs::path path = folder / subject.file;
  if (!is_jpeg2000(read_file(path))) return pictures::read_picture(path);
  // Measurements fork, so this process must start no thread and open no device.
  return decode(Image::open(path),
                {.region = subject.crop, .color = Color::raw, .threads = 1, .device = Device::cpu});
}

}  // namespace

std::vector<Workload> standard_workloads(const fs::path& pictures, const fs::path& cache,
                                         std::string_view filter) {
  std::vector<Workload> workloads;
  for (const Encoder& encoder : encoders()) {
    for (const std::optional<double>& ratio : kRatios) {
      for (const Subject& subject : kSubjects) {
        const std::string name =
            subject.name + ("-" + encoder.coder) + (ratio ? "-lossy" : "-lossless");
        if (!contains(name, filter)) continue;
        const fs::path path = cache / (name + ".j2c");
        if (!fs::exists(path) && encoder.encode && fs::exists(pictures / subject.file)) {
          std::cerr << "Encoding " << name << " from " << subject.file << '\n';
          write_file(path, encoder.encode(load(subject, pictures), ratio));
        }
        if (fs::exists(path)) {
          workloads.push_back({name, read_file(path)});
        } else {
          std::cerr << "Skipping " << name << ": it needs "
                    << (encoder.encode ? "the corpus" : "a peer's encoder") << '\n';
        }
      }
    }
  }
  return workloads;
}

std::vector<Workload> folder_workloads(const fs::path& folder, std::string_view filter) {
  std::vector<Workload> workloads;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const fs::path& path = entry.path();
    if (contains(path.filename().string(), filter) && is_jpeg2000(read_file(path))) {
      workloads.push_back(file_workload(path));
    }
  }
  std::ranges::sort(workloads, {}, &Workload::name);
  return workloads;
}

Workload file_workload(const fs::path& path) {
  std::vector<uint8_t> bytes = read_file(path);
  if (Image::open(std::span<const uint8_t>(bytes)).info().format != Format::codestream) {
    // Decoders stop at the end of the codestream, so it is enough to find its SOC and SIZ markers.
    constexpr std::array<uint8_t, 4> kBoxType{'j', 'p', '2', 'c'};
    constexpr std::array<uint8_t, 4> kMarkers{0xFF, 0x4F, 0xFF, 0x51};
    const auto box = std::search(bytes.begin(), bytes.end(), kBoxType.begin(), kBoxType.end());
    bytes.erase(bytes.begin(), std::search(box, bytes.end(), kMarkers.begin(), kMarkers.end()));
  }
  return {path.filename().string(), std::move(bytes)};
}

}  // namespace wavelane::bench
