// Times and checks each route of each workload, and profiles Wavelane's stages.
#include "cuda/gpu.hpp"

#include <atomic>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>

#include "cuda/memory.hpp"
#include "cuda/series.hpp"
#include "race.hpp"
#include "table.hpp"

namespace wavelane::bench {
namespace {

constexpr uint64_t kMostBatchSamples = 2'000'000'000;
constexpr size_t kMostFrames = 4096;
// Few enough to go to the device at once, so that no stage overlaps another.
constexpr uint64_t kProfileSamples = 80'000'000;

// Bytes read and written in a second by a large copy within the device.
double copy_bandwidth() {
  constexpr size_t kSize = size_t{1} << 29;
  constexpr int kCopies = 16;
  DeviceMemory memory;
  uint8_t* data = memory.reserve(2 * kSize);
  const auto copy = [&] {
    for (int i = 0; i < kCopies; ++i)
      check(cudaMemcpyAsync(data, data + kSize, kSize, cudaMemcpyDeviceToDevice));
    check(cudaDeviceSynchronize());
  };
  check(cudaMemset(data, 0x5A, 2 * kSize));
  copy();
  return 2.0 * kSize * kCopies / seconds_for(copy);
}

/// Opens the frames, and decodes them to `out`: all that Wavelane is timed for.
Report decode_frames(BatchDecoder& decoder, const Series& series, size_t count, uint8_t* out,
                     BatchOptions options) {
  options.decode.color = Color::raw;
  std::vector<BatchItem> items;
  items.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    items.push_back(
        {.image = Image::open(series.frames[i]),
         .out = packed_view(series.shape, Layout::interleaved, out + i * series.frame_size())});
  }
  Batch batch(std::move(items), options);
  decoder.decode(batch);
  for (const BatchResult& result : batch.results()) {
    if (result.error) throw Error(*result.error);
  }
  return batch.report();
}

class GpuBenchmark {
 public:
  GpuBenchmark(const Method& method, bool only_ours) : method_(method), only_ours_(only_ours) {}

  void time(const Recipe& recipe) {
    name_ = recipe.name();
    exact_ = !recipe.ratio;
    if (!load(encode_crops(recipe))) {
      std::cerr << "Skipping " << name_ << ": it needs the corpus and a peer's encoder\n";
      return;
    }
    std::function<Pace(Route)> peer;
#ifdef HAVE_NVJPEG2000
    if (!only_ours_) peer = nvjpeg2000(series_);
#endif
    for (const Route route : {Route::to_device, Route::to_host, Route::one_frame})
      time(route, peer);
    profile();
  }

  void print_stages() const {
    print_heading(
        "Stages of one flight to device memory, ms",
        {"MS", "packets", "gather", "upload", "blocks", "wavelet", "colour", "wavelet / copy"});
    for (const auto& [name, cells] : stages_) print_line(name, cells);
    std::cout << "\nA copy within the device reads and writes " << fixed(bandwidth_ / 1e9, 0)
              << " GB/s.\n";
  }

  bool passed() const { return passed_ && !stages_.empty(); }

 private:
  bool load(const std::vector<std::vector<uint8_t>>& codestreams) {
    if (codestreams.empty()) return false;
    size_t size = 0;
    for (const auto& bytes : codestreams) size += bytes.size();
    uint8_t* next = input_.reserve(size);
    series_ = {.shape = Image::open(codestreams[0]).shape({.color = Color::raw})};
    expected_.clear();
    for (const auto& bytes : codestreams) {
      series_.frames.emplace_back(next, bytes.size());
      next = std::copy(bytes.begin(), bytes.end(), next);
      expected_.emplace_back(series_.shape, Layout::interleaved);
    }
    in_parallel(core_count(), expected_.size(), [&](size_t i) {
      Decoder().decode(Image::open(series_.frames[i]),
                       {.color = Color::raw, .threads = 1, .device = Device::cpu},
                       expected_[i].view());
    });

    const size_t count = std::min<size_t>(
        std::bit_floor(kMostBatchSamples / sample_count(series_.shape)), kMostFrames);
    for (size_t i = 0; series_.frames.size() < count; ++i)
      series_.frames.push_back(series_.frames[i]);
    series_.device = device_.reserve(series_.frames.size() * series_.frame_size());
    series_.host = host_.reserve(series_.frames.size() * series_.frame_size());
    return true;
  }

  Pace ours(Route route, Device device) {
    const bool on_device = route == Route::to_device;
    const size_t count = route == Route::one_frame ? 1
                         : device == Device::cpu   ? expected_.size()
                                                   : series_.frames.size();
    Pace pace = [=, this] {
      const double seconds = seconds_for([&] {
        decode_frames(decoder_, series_, count, on_device ? series_.device : series_.host,
                      {.decode = {.device = device},
                       .memory = on_device ? Memory::device : Memory::host,
                       .stream = on_device ? stream_.get() : nullptr});
      });
      return Lap{seconds / double(count), count};
    };
    pace();
    return pace;
  }

  /// The best of several runs into poisoned memory, or nothing if the pixels are then wrong.
  std::optional<Lap> best_of(const Pace& pace, Route route, bool exact) {
    const size_t size =
        (route == Route::one_frame ? 1 : series_.frames.size()) * series_.frame_size();
    check(cudaMemset(series_.device, 0xA5, size));
    check(cudaMemcpy(series_.host, series_.device, size, cudaMemcpyDeviceToHost));
    Lap best = pace();
    for (double spent = 0; spent < method_.seconds / 2;) {
      const Lap lap = pace();
      spent += lap.seconds * double(lap.frames);
      if (lap.seconds < best.seconds) best = lap;
    }
    if (route == Route::to_device)
      check(cudaMemcpy(series_.host, series_.device, size, cudaMemcpyDeviceToHost));

    std::atomic<bool> right = true;
    in_parallel(core_count(), best.frames, [&](size_t i) {
      uint8_t* actual = series_.host + i * series_.frame_size();
      const Picture& expected = expected_[i % expected_.size()];
      if (std::memcmp(actual, expected.bytes().data(), series_.frame_size()) == 0) return;
      if (!same_pixels(packed_view(series_.shape, best.layout, actual), expected, exact))
        right = false;
    });
    return right ? std::optional(best) : std::nullopt;
  }

  void time(Route route, const std::function<Pace(Route)>& peer) {
    const auto samples = double(sample_count(series_.shape));
    const auto cell = [&](const std::optional<Lap>& lap) -> std::string {
      if (!lap) return "differs";
      return route == Route::one_frame ? fixed(lap->seconds * 1e3, 2) + " ms"
                                       : fixed(samples / lap->seconds / 1e9, 2) + " GS/s";
    };
    const char* const kRouteNames[] = {"to device", "to host", "one frame"};
    const std::optional<Lap> own = best_of(ours(route, Device::cuda), route, true);
    passed_ &= own.has_value();
    std::vector<std::string> cells{kRouteNames[int(route)], cell(own), "-", "-", "-", "-"};
    if (route != Route::to_device) cells[5] = cell(best_of(ours(route, Device::cpu), route, true));
    try {
      if (peer) {
        const std::optional<Lap> other = best_of(peer(route), route, exact_);
        cells[2] = cell(other);
        if (own && other) cells[3] = fixed(other->seconds / own->seconds, 2) + "x";
        if (other) cells[4] = other->configuration;
      }
    } catch (const std::runtime_error& error) {
      std::cerr << "nvJPEG2000 refuses " << name_ << ": " << error.what() << '\n';
    }
    print_line(name_, cells);
  }

  Report profile(size_t count) {
    return decode_frames(decoder_, series_, count, series_.device,
                         {.decode = {.profile = true}, .memory = Memory::device});
  }

  void profile() {
    const uint64_t samples = sample_count(series_.shape);
    const size_t count = std::clamp<size_t>(kProfileSamples / samples, 1, series_.frames.size());
    profile(count);
    std::map<std::string, double> seconds;
    double wavelet_bytes = 0;
    for (const Stage& stage : profile(count).stages) {
      const bool of_blocks = stage.name.starts_with("ht ") || stage.name.ends_with(" blocks");
      const bool of_packets = stage.name == "plan" || stage.name == "crop" ||
                              stage.name == "prepare" ||
                              (stage.name == "upload" && stage.where == "cpu");
      seconds[of_blocks ? "blocks" : of_packets ? "packets" : stage.name] += stage.seconds;
      if (stage.name == "wavelet") wavelet_bytes = double(stage.work.bytes_moved);
    }
    std::vector<std::string> cells{fixed(double(count * samples) / 1e6, 0)};
    for (const char* name : {"packets", "gather", "upload", "blocks", "wavelet", "colour"})
      cells.push_back(fixed(seconds[name] * 1e3, 2));
    cells.push_back(fixed(100 * wavelet_bytes / seconds["wavelet"] / bandwidth_, 0) + "%");
    stages_.emplace_back(name_, cells);

    if (!method_.verbose) return;
    for (const size_t frames : {size_t{1}, series_.frames.size()}) {
      std::cerr << name_ << " x " << frames << ", ms:";
      for (const Stage& stage : profile(frames).stages)
        std::cerr << ' ' << stage.name << ' ' << fixed(stage.seconds * 1e3, 2) << ',';
      std::cerr << '\n';
    }
  }

  Method method_;
  bool only_ours_;
  double bandwidth_ = copy_bandwidth();
  PinnedMemory input_;
  PinnedMemory host_;
  DeviceMemory device_;
  Owner<cudaStream_t> stream_ = make_stream();
  BatchDecoder decoder_;
  bool passed_ = true;
  std::vector<std::pair<std::string, std::vector<std::string>>> stages_;

  // Of the workload in hand.
  std::string name_;
  bool exact_ = true;
  Series series_;
  std::vector<Picture> expected_;  ///< For each distinct frame, from the CPU.
};

}  // namespace

bool time_gpu(const std::filesystem::path& pictures, const Selection& selection,
              const Method& method, bool only_ours) {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, 0));
  GpuBenchmark benchmark(method, only_ours);
  print_heading(
      "Decode, " + std::string(properties.name) + ", " + std::to_string(core_count()) + " cores",
      {"Route", "Wavelane", "nvJPEG2000", "Ratio", "Its settings", "Wavelane, CPU"});
  for (const bool ht : {false, true}) {
    for (const Recipe& recipe : standard_recipes(pictures, ht, selection)) {
      if (ht && recipe.control == Control::bytes) continue;  // OpenJPH takes no byte target.
      // Unless a filter asks for more, one large picture is enough.
      if (recipe.subject.crop || recipe.subject.name == "photo" || !selection.filter.empty())
        benchmark.time(recipe);
    }
  }
  std::cout << '\n';
  benchmark.print_stages();
  return benchmark.passed();
}

}  // namespace wavelane::bench
