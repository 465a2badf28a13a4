// Draws trials.
#include "encode/sweep.hpp"

#include <cstdlib>

namespace wavelane::test {
namespace {

class Draw {
 public:
  Draw(uint64_t seed, const Reach& reach) : random_(seed), reach_(reach) {}

  Trial trial() {
    options_.ht = reach_.ht.value_or(random_.one_in(2));
    options_.boxed = random_.one_in(2);
    draw_area();
    draw_channels();
    draw_tiles();
    draw_coding();
    draw_goal();
    draw_packets();
    Pixels pixels = make_pixels(shape_, Content(number(0, 4)), random_.next());
    const bool bottom_up = random_.one_in(4);
    Trial trial{Input(shape_, std::move(pixels), Layout(number(0, 1))), options_, has_bare_tile()};
    if (bottom_up) turn_over(trial.input);
    return trial;
  }

 private:
  int number(int low, int high) { return int(random_.between(low, high)); }
  uint32_t side() { return random_.one_in(4) ? number(1, 4) : number(1, 1 << number(3, 7)); }
  Progression order() { return Progression(number(0, 4)); }

  static void turn_over(Input& input) {
    for (size_t c = 0; c < input.pixels.size(); ++c) {
      Plane& plane = input.view.planes[c];
      plane.data = plane.at(0, plane.height - 1);
      plane.row_stride = -plane.row_stride;
    }
    input.pixels = samples_of(input.view);
  }

  bool has_bare_tile() const {
    if (!options_.tile) return false;
    const auto [width, height] = *options_.tile;
    bool found = false;
    for (int64_t y = options_.tile_offset.y; y < area_.y1; y += height) {
      for (int64_t x = options_.tile_offset.x; x < area_.x1; x += width) {
        for (const Point step : options_.subsampling) {
          found |= area_.within({x, y, x + width, y + height}).sampled(step.x, step.y).empty();
        }
      }
    }
    return found;
  }

  void draw_area() {
    if (reach_.offset > 0 && random_.one_in(2)) {
      const int64_t most = random_.one_in(8) ? reach_.offset : std::min<int64_t>(reach_.offset, 70);
      options_.offset = {uint32_t(random_.between(0, most)), uint32_t(random_.between(0, most))};
    }
    area_ = Area{0, 0, side(), side()}.moved(options_.offset.x, options_.offset.y);
  }

  void draw_channels() {
    const auto depth = [&] {
      const int most = std::min(reach_.precision, random_.one_in(2) ? 16 : 38);
      return Channel{.precision = number(1, most), .is_signed = random_.one_in(3)};
    };
    const bool mixed = reach_.mixed && random_.one_in(4);
    const bool subsampled = reach_.subsampling && random_.one_in(4);
    Channel channel = depth();
    for (int c = random_.one_in(3) ? 3 : number(1, reach_.channels); c > 0; --c) {
      Point step{1, 1};
      if (subsampled) step = {uint32_t(number(1, 4)), uint32_t(number(1, 4))};
      if (area_.sampled(step.x, step.y).empty()) step = {1, 1};
      const Area samples = area_.sampled(step.x, step.y);
      if (mixed) channel = depth();
      channel.width = samples.width();
      channel.height = samples.height();
      shape_.channels.push_back(channel);
      if (subsampled) options_.subsampling.push_back(step);
    }
    shape_.sample_type = narrowest_type(shape_.channels);
    if (random_.one_in(4)) shape_.sample_type = SampleType::i64;
    if (random_.one_in(4)) options_.color_transform = false;
  }

  void draw_tiles() {
    if (!random_.one_in(3)) return;
    // One short of the picture leaves a tile one sample thin.
    const auto length = [&](int whole) {
      return uint32_t(random_.one_in(3) ? std::max(1, whole - 1)
                                        : number(whole / 5 + 1, whole + 3));
    };
    const auto start = [&](int64_t offset, int64_t tile) {
      return uint32_t(offset - random_.between(0, std::min(offset, tile - 1)));
    };
    const Size tile{length(area_.width()), length(area_.height())};
    options_.tile = tile;
    options_.tile_offset = {start(area_.x0, tile.width), start(area_.y0, tile.height)};
  }

  void draw_coding() {
    options_.levels = number(0, random_.one_in(8) ? reach_.levels : std::min(reach_.levels, 5));
    if (random_.one_in(2)) {
      const int log_width = number(2, 10);
      options_.block = {1U << log_width, 1U << number(2, 12 - log_width)};
    }
    if (random_.one_in(2)) {
      options_.block_style = number(0, 63) & (*options_.ht ? block_style::causal : 63);
    }
    for (int count = random_.one_in(3) ? number(1, 3) : 0; count > 0; --count) {
      options_.precincts.push_back({1U << number(2, 7), 1U << number(2, 7)});
    }
    if (random_.one_in(4)) options_.comments = {"one", "and another"};
  }

  void draw_goal() {
    switch (number(0, 7)) {
      case 0: options_.quality = number(1, 100); break;
      case 1: options_.lossless = true; [[fallthrough]];
      case 2:
        options_.unit = Unit::psnr;
        options_.targets = {double(number(20, 45))};
        if (random_.one_in(3)) options_.wavelet = Wavelet::reversible;
        break;
      default: break;
    }
    if (*options_.ht && !reach_.ht_layers) {
      options_.lossless = false;
    } else if (random_.one_in(3)) {
      layers_ = number(2, 5);
    }
    if (options_.lossless) layers_ = std::max(layers_, 2);
    options_.layers = layers_;
    options_.visual_weights = options_.targets.empty() && random_.one_in(4);

    const bool shallow = std::ranges::all_of(shape_.channels, [&](const Channel& channel) {
      return channel.precision <= reach_.roi_precision;
    });
    if (shallow && !*options_.ht && options_.targets.empty() && options_.subsampling.empty() &&
        random_.one_in(6)) {
      const uint32_t x = number(0, area_.width() - 1);
      const uint32_t y = number(0, area_.height() - 1);
      options_.roi = {x, y, uint32_t(number(1, area_.width() - x)),
                      uint32_t(number(1, area_.height() - y))};
    }
  }

  void draw_packets() {
    PacketOptions& packets = options_.packets;
    const int channels = int(shape_.channels.size());
    const int resolutions = *options_.levels + 1;
    packets.progression = order();
    if (reach_.changes && random_.one_in(4)) {
      for (int count = number(1, 2); count > 0; --count) {
        const int resolution = number(0, resolutions - 1);
        const int channel = number(0, channels - 1);
        packets.changes.push_back({resolution, number(resolution + 1, resolutions), channel,
                                   number(channel + 1, channels), number(1, layers_), order()});
      }
      packets.changes.push_back({0, resolutions, 0, channels, layers_, order()});
    }
    // With no precincts, a tile has few enough packets for a tile-part each.
    if (options_.precincts.empty() && channels * resolutions * layers_ <= 255 &&
        options_.offset.x <= 70 && random_.one_in(3)) {
      packets.tile_parts = {random_.one_in(2), random_.one_in(2), random_.one_in(2)};
    }
    if (reach_.packed_headers && random_.one_in(4)) packets.headers = HeaderPlace(number(1, 2));
    for (std::optional<bool>* marker : {&packets.sop, &packets.eph, &packets.tlm, &packets.plt}) {
      *marker = random_.one_in(3);
    }
  }

  Random random_;
  const Reach& reach_;
  Area area_;
  int layers_ = 1;
  Shape shape_;
  EncodeOptions options_;
};

int from_environment(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stoi(value) : otherwise;
}

}  // namespace

void for_trials(int count, const Reach& reach,
                const std::function<void(const Trial&, const Encoded&)>& check) {
  const int chosen = from_environment("WAVELANE_SEED", 0);
  const int last = chosen != 0 ? chosen : count * from_environment("WAVELANE_SWEEP", 1);
  for (int seed = std::max(chosen, 1); seed <= last && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("WAVELANE_SEED=" + std::to_string(seed));
    Trial trial = Draw(seed, reach).trial();
    if (reach.excludes(trial)) continue;
    try {
      Encoded file = trial.input.encode(trial.options);
      // A size that has been reached once, with room for other step sizes, is a fair target.
      if (!trial.is_lossless() && seed % 2 == 0) {
        trial.options.quality.reset();
        trial.options.targets = {double(file.bytes.size() + 200)};
        trial.options.unit = Unit::bytes;
        file = trial.input.encode(trial.options);
        EXPECT_LE(file.bytes.size(), trial.options.targets[0]);
      }
      check(trial, file);
    } catch (const std::exception& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

}  // namespace wavelane::test
