// Takes a codestream to what a recode asks for, by the least invasive method.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "api/request.hpp"
#include "codestream/header_extras.hpp"
#include "packets/coded_image.hpp"
#include "packets/packet_copy.hpp"
#include "plan/backend.hpp"

namespace wavelane {

/// What one recode works with.
struct RecodeCall {
  const ImageState& image;
  const RecodeOptions& options;
  Backend& backend;
  BufferPool& pool;
  Budget& budget;
  Profile& profile;
  Warnings& warnings;

  /// The decode of the input that the result must match.
  DecodeOptions decoding() const {
    return {.reduce = options.reduce,
            .layers = options.layers,
            .color = Color::raw,
            .threads = options.threads,
            .limits = options.limits};
  }
};

class StreamRecoder {
 public:
  /// Reads every packet that the result needs, and throws if one is missing or damaged.
  explicit StreamRecoder(const RecodeCall& call);

  Method method() const;
  bool drops_data() const { return call_.options.reduce > 0 || changes_.layers; }
  bool has_ht() const { return call_.options.ht.value_or(has_ht_); }
  bool keeps_profile() const;

  /// For any method but a copy. The result borrows from this object.
  PreparedStream rewrite();

 private:
  /// What the options change, in the headers that have been read.
  struct Changes {
    bool coder = false;
    bool layers = false;
    bool order = false;
    bool placement = false;  ///< Tile-parts, or where packet headers are.
    bool marks = false;      ///< SOP, EPH, TLM or PLT.
  };

  struct Tile {
    std::shared_ptr<TilePlan> plan;  ///< Null if it has no samples.
    PacketLog log;
  };

  bool load_tiles(bool keep_all);
  void note_settings(Settings settings);
  void note_tile(const Tile& tile);
  void note_framing();

  Framing inherited_framing();
  Settings revised(Settings settings) const;
  Settings own_settings(const StreamSpec& spec, const Tile& tile) const;
  PreparedStream through_packets(const StreamSpec& spec, std::span<Tile* const> tiles);
  PreparedStream through_coefficients(StreamSpec spec, std::span<Tile* const> tiles);

  const RecodeCall& call_;
  const Codestream& codestream_;
  const Request request_;
  const ImageSize size_;  ///< Of the result.
  Charge charge_;
  Warnings losses_;  ///< They apply unless the codestream is copied.
  std::optional<HeaderExtras> extras_;
  std::optional<TileLoader> loader_;
  std::vector<Tile> tiles_;  ///< Those of the input. None is kept for a copy.

  Changes changes_;
  bool has_ht_ = false;
  bool lengths_restart_ = false;
  uint16_t most_layers_ = 0;          ///< In any header, after dropping.
  std::vector<TileParts> divisions_;  ///< Those that explain every tile so far, simplest first.
  std::optional<CodedImage> coded_;
};

}  // namespace wavelane
