// Walks packet headers, and notes where each wanted block's bytes are.
#include "packets/packet_reader.hpp"

#include <algorithm>

#include "packets/block_header.hpp"
#include "packets/packet_stream.hpp"

namespace wavelane {
namespace {

struct Precinct {
  size_t first_block = kUnopened;  ///< Its blocks' headers, band after band.
  size_t first_node = 0;           ///< For each band, the inclusion tree and then the planes tree.
  bool lost = false;               ///< A packet was damaged, so later ones cannot be read.

  static constexpr size_t kUnopened = SIZE_MAX;
};

class PacketReader {
 public:
  PacketReader(const TileData& data, const Params& params, const TileLayout& layout,
               const PacketRequest& request, BlockTable& table, Budget& budget,
               Charge& table_charge, WorkLimit& work, Warnings& warnings)
      : data_(data),
        params_(params),
        layout_(layout),
        request_(request),
        table_(table),
        table_charge_(table_charge),
        work_(work),
        warnings_(warnings),
        charge_(budget),
        order_(layout, params, work),
        stream_(data) {
    charge_.grow(precincts_, layout.resolutions.size());
  }

  std::optional<Error> run() {
    if (request_.log != nullptr) *request_.log = {{}, request_.lengths_restart};
    wanted_ = count_wanted_packets();
    std::optional<PacketId> packet = order_.next();
    for (; packet && (wanted_ > 0 || checks_to_the_end()); packet = order_.next(), ++sequence_) {
      if (!stream_.has_packet()) {
        note(ErrorKind::truncated, "is cut off: some of its packets are missing");
        break;
      }
      if (!take(*packet)) break;
      if (packet->layer < request_.layers &&
          table_.precincts[packet->resolution].contains(packet->column, packet->row)) {
        --wanted_;
      }
    }
    if (!packet && !fault_) check_end();
    // Progression changes may leave packets out; but a missing tile-part may have held more
    // changes.
    if (!packet && data_.may_lack_parts)
      note(ErrorKind::truncated, "is cut off: some of its tile-parts are missing");
    return fault_;
  }

 private:
  // Only packets that end with the data show that a doubtful reading was right. When all but the
  // last layer have been read anyway, the check costs little.
  bool checks_to_the_end() const {
    const TileCoding& coding = params_.tile();
    return request_.lengths_restart || data_.misnumbered ||
           (coding.order == Progression::lrcp && coding.layers > 1 &&
            request_.layers >= coding.layers);
  }

  uint64_t count_wanted_packets() const {
    const uint64_t layers = std::min<uint32_t>(request_.layers, params_.tile().layers);
    uint64_t count = 0;
    for (const Rect& wanted : table_.precincts)
      count = saturating_add(count, saturating_mul(wanted.area(), layers));
    return count;
  }

  void note(ErrorKind kind, std::string_view what) {
    if (kind == ErrorKind::truncated && wanted_ == 0 && !request_.lengths_restart) return;
    if (!fault_) fault_.emplace(kind, text("tile ", request_.tile, " ", what), stream_.offset());
  }

  // Returns whether there is any use in going on.
  bool take(const PacketId& packet) {
    std::vector<Precinct>& precincts = precincts_[packet.resolution];
    if (packet.precinct == precincts.size()) charge_.grow(precincts, 1);
    Precinct& precinct = precincts[packet.precinct];

    if (adrift_ || precinct.lost) {
      if (!stream_.seek_sop()) return false;
      const bool found = stream_.peek_sop() == sequence_;
      precinct.lost |= !found;
      adrift_ = precinct.lost;
      if (found && precinct.lost) stream_.skip_sop();
      if (precinct.lost) return true;
    }
    const uint64_t start = stream_.offset();
    try {
      read_packet(packet, precinct);
      return true;
    } catch (const PacketFault& fault) {
      stream_.rewind(start);
      const bool cut = fault.overrun && stream_.is_cut();
      note(cut ? ErrorKind::truncated : ErrorKind::invalid,
           cut ? "is cut off in the middle of a packet" : text("is damaged: ", fault.cause));
    }
    if (stream_.peek_sop()) stream_.skip_sop();
    precinct.lost = adrift_ = true;
    return request_.recover && params_.tile().may_use_sop && !stream_.has_packed_headers();
  }

  void read_packet(const PacketId& packet, Precinct& precinct) {
    if (stream_.ends_in_sop()) throw PacketFault{"an SOP marker runs past its data", true};
    if (const auto number = stream_.peek_sop()) {
      if (*number != sequence_)
        warnings_.add(stream_.offset(), "an SOP marker has the wrong number");
      stream_.skip_sop();
    }
    contributions_.clear();
    HeaderBits bits(stream_.header());
    if (bits.bit()) read_header(bits, packet, precinct);
    const auto header = stream_.header().first(bits.finish());
    stream_.skip_header(header.size());
    if (!stream_.skip_eph() && params_.tile().uses_eph) {
      if (stream_.is_cut() && stream_.header().size() < 2)
        throw PacketFault{"an EPH marker runs past its data", true};
      warnings_.add(stream_.offset(), "a packet header has no EPH marker");
    }
    const auto rest = stream_.rest();
    for (const Contribution& contribution : contributions_) {
      const uint8_t* bytes = stream_.take_body(contribution.length);
      if (contribution.block != kUnwanted) keep(contribution, bytes);
    }
    if (request_.log == nullptr) return;
    table_charge_.reserve_more(request_.log->packets, 1);
    request_.log->packets.push_back({packet.resolution, packet.layer, packet.precinct, header,
                                     rest.first(rest.size() - stream_.rest().size()),
                                     uint32_t(data_.bodies.size() - 1 - stream_.later_parts()),
                                     uint32_t(order_.volumes_left())});
  }

  void read_header(HeaderBits& bits, const PacketId& packet, Precinct& precinct) {
    const Resolution& resolution = layout_.resolutions[packet.resolution];
    const uint8_t style = layout_.components[resolution.component].coding->style;
    const bool opening = precinct.first_block == Precinct::kUnopened;
    if (opening) precinct = {headers_.size(), nodes_.size()};
    size_t first_block = precinct.first_block;
    size_t first_node = precinct.first_node;

    for (uint32_t b = resolution.first_band; b < resolution.end_band(); ++b) {
      const Band& band = layout_.bands[b];
      const Rect cells = resolution.blocks_in(band, packet.column, packet.row);
      if (cells.empty()) continue;
      work_.spend(cells.area());
      const TagTree tree(cells.width(), cells.height());
      if (opening) {
        charge_.grow(headers_, cells.area());
        charge_.grow(nodes_, 2 * tree.node_count());
      }
      BlockHeader* header = &headers_[first_block];
      uint32_t* inclusion = &nodes_[first_node];
      uint32_t* zero_planes = inclusion + tree.node_count();
      first_block += cells.area();
      first_node += 2 * tree.node_count();

      const BandBlocks& kept = table_.bands[b];
      for (uint32_t y = 0; y < cells.height(); ++y) {
        for (uint32_t x = 0; x < cells.width(); ++x, ++header) {
          if (header->included()) {
            if (!bits.bit()) continue;
            if (request_.lengths_restart) header->forget_length_bits();
          } else {
            if (tree.decode(bits, inclusion, x, y, packet.layer + 1) > packet.layer) continue;
            header->include(style, band.planes,
                            int(tree.decode(bits, zero_planes, x, y, band.planes)));
          }
          const int64_t column = cells.x0 + x;
          const int64_t row = cells.y0 + y;
          const bool wanted = packet.layer < request_.layers && kept.cells.contains(column, row);
          header->read(bits, style, wanted ? kept.index_of(column, row) : kUnwanted,
                       contributions_);
        }
      }
    }
  }

  void keep(const Contribution& contribution, const uint8_t* bytes) {
    Block& block = table_.blocks[contribution.block];
    if (contribution.ht && contribution.segment == kHtCleanup)
      block = {};  // A later set is better.
    block.passes = contribution.passes;
    block.planes = contribution.planes;
    block.first_plane = contribution.first_plane;
    block.ht = contribution.ht;
    if (contribution.length == 0) return;

    const size_t index = table_charge_.grow(table_.chunks, 1);
    if (index >= kNoChunk) fail(ErrorKind::limit, "a tile has over the limit of 2^32 segments");
    table_.chunks[index] = {uint64_t(bytes - table_.base), contribution.length, kNoChunk,
                            contribution.segment};
    (block.bytes == 0 ? block.first_chunk : table_.chunks[block.last_chunk].next) = uint32_t(index);
    block.last_chunk = uint32_t(index);
    block.bytes += contribution.length;
  }

  // Damage to a header seldom breaks a rule, but it does leave the packets the wrong length.
  void check_end() {
    if (stream_.has_packed_headers() && !stream_.header().empty()) {
      return note(ErrorKind::invalid, "is damaged: there are packed headers after its last packet");
    }
    constexpr size_t kMostStrayBytes = 16;
    for (; stream_.has_body(); stream_.skip_rest()) {
      const auto rest = stream_.rest();
      if (PacketStream::starts_with(rest, kEoc)) continue;
      const bool stray = !stream_.has_length() &&
                         (rest.size() <= kMostStrayBytes || PacketStream::starts_with(rest, kCom));
      if (!stray &&
          std::any_of(rest.begin(), rest.end(), [](uint8_t b) { return b != 0 && b != 0xFF; })) {
        return note(ErrorKind::invalid, "is damaged: there is data after its last packet");
      }
      warnings_.add(stream_.offset(), "a tile has padding after its last packet");
    }
  }

  const TileData& data_;
  const Params& params_;
  const TileLayout& layout_;
  const PacketRequest& request_;
  BlockTable& table_;
  Charge& table_charge_;
  WorkLimit& work_;
  Warnings& warnings_;
  Charge charge_;

  PacketOrder order_;
  PacketStream stream_;
  uint64_t wanted_ = 0;    ///< Packets that the request still needs.
  uint16_t sequence_ = 0;  ///< The packet's number, as SOP gives it.
  bool adrift_ = false;    ///< The stream is not at the start of a packet.
  std::optional<Error> fault_;

  std::vector<std::vector<Precinct>> precincts_;  ///< For each resolution, those met so far.
  std::vector<BlockHeader> headers_;
  std::vector<uint32_t> nodes_;
  std::vector<Contribution> contributions_;
};

}  // namespace

std::optional<Error> read_packets(const TileData& data, const Params& params,
                                  const TileLayout& layout, const PacketRequest& request,
                                  BlockTable& table, Budget& budget, Charge& table_charge,
                                  WorkLimit& work, Warnings& warnings) {
  return PacketReader(data, params, layout, request, table, budget, table_charge, work, warnings)
      .run();
}

}  // namespace wavelane
