// Reads a tile's headers and packets.
#include "plan/tile_loader.hpp"

namespace wavelane {
namespace {

// Laying a resolution out takes as long as visiting this many blocks.
constexpr uint64_t kStepsPerResolution = 16;

// A packet takes a byte at the least, and one bit can pass over a whole precinct's blocks.
uint64_t work_allowed(const Codestream& codestream, const Plan& plan) {
  constexpr uint64_t kFloor = uint64_t{1} << 25;
  constexpr uint64_t kPerByte = 1024;
  return saturating_add(saturating_add(kFloor, plan.sample_count()),
                        saturating_mul(codestream.source().size(), kPerByte));
}

bool is_data_fault(const Error& error) {
  return error.kind() == ErrorKind::invalid || error.kind() == ErrorKind::truncated;
}

}  // namespace

TileLoader::TileLoader(const Codestream& codestream, const Plan& plan, bool partial,
                       BufferPool& pool, Budget& budget, Warnings& warnings)
    : codestream_(codestream),
      index_(codestream.tiles()),
      plan_(plan),
      partial_(partial),
      pool_(pool),
      budget_(budget),
      warnings_(warnings),
      tiles_(plan.tiles(codestream.size())),
      work_(work_allowed(codestream, plan)) {}

void TileLoader::keep_all() {
  std::vector<std::shared_ptr<TilePlan>> all;
  while (auto tile = next()) all.push_back(std::move(tile));
  kept_ = std::move(all);
}

std::shared_ptr<TilePlan> TileLoader::next(PacketLog* log) {
  if (replayed_ < kept_.size()) return kept_[replayed_++];
  while (taken_ < tiles_.area()) {
    const auto across = uint64_t(tiles_.width());
    const auto index = uint32_t(codestream_.size().tiles().index_of(
        tiles_.x0 + int64_t(taken_ % across), tiles_.y0 + int64_t(taken_ / across)));
    ++taken_;
    auto tile = load(index, index_.parts_of(index), log);
    if (!tile->groups.empty()) return tile;
  }
  return nullptr;
}

std::shared_ptr<TilePlan> TileLoader::load(uint32_t index, std::span<const TilePart> parts,
                                           PacketLog* log) {
  const MainHeader& header = codestream_.header();
  auto tile = std::make_shared<TilePlan>();
  tile->index = index;
  tile->charge = Charge(budget_);
  TileData& data = tile->data;

  // Leniencies are collected apart, so that a strict refusal is never taken for damage.
  Warnings lenient;
  std::optional<Params> params;
  const uint64_t offset = parts.empty() ? header.tile_parts.begin : parts.front().bytes.begin;
  try {
    data.read(codestream_.source(), header, parts, pool_, budget_, tile->charge, lenient);
    params.emplace(header.size, header.settings, data.settings, offset, lenient);
  } catch (const Error& error) {
    if (parts.empty() || !is_data_fault(error)) throw;
    report(index, error);
    return load(index, {}, log);
  }

  tile->layout = TileLayout(header.size, *params, index, tile->charge);
  work_.spend(kStepsPerResolution * tile->layout.resolutions.size());
  tile->select(plan_, params->tile().color_transform);
  if (tile->groups.empty()) return tile;

  if (data.bodies.empty()) {
    report(index,
           Error(ErrorKind::truncated, text("the data is cut off: tile ", index, " is missing"),
                 header.tile_parts.end));
  }
  tile->make_table();
  data.may_lack_parts |= !index_.is_whole();
  if (!data.bodies.empty()) {
    if (const auto fault = read_blocks(*tile, *params, log, lenient)) report(index, *fault);
  }
  warnings_.add(lenient.list());
  return tile;
}

std::optional<Error> TileLoader::read_blocks(TilePlan& tile, const Params& params, PacketLog* log,
                                             Warnings& warnings) {
  PacketRequest request{tile.index, plan_.layers, partial_, false, log};
  const auto read = [&](BlockTable& table, Warnings& found) {
    return read_packets(tile.data, params, tile.layout, request, table, budget_, tile.charge, work_,
                        found);
  };
  std::optional<Error> fault = read(tile.table, warnings);
  if (!fault || fault->kind() != ErrorKind::invalid || params.tile().layers == 1) return fault;

  // The DCP-Werkstatt encoder writes such headers.
  request.lengths_restart = true;
  BlockTable table{tile.table.base, tile.table.bands, tile.table.precincts};
  tile.charge.grow(table.blocks, tile.table.blocks.size());
  Warnings found;
  if (read(table, found)) return fault;
  tile.table = std::move(table);
  warnings.add(found.list());
  warnings.add(*fault->offset(),
               "packet headers start each block's length indicator again in every layer");
  return std::nullopt;
}

void TileLoader::report(uint32_t tile, const Error& fault) {
  if (partial_) {
    const std::lock_guard lock(mutex_);
    incomplete_.insert(tile);
  } else if (const auto damage = index_.damage(); damage && fault.kind() == ErrorKind::truncated) {
    fail_at(*damage, ErrorKind::invalid, "tile ", tile,
            " is incomplete, because a tile-part's marker or length is damaged");
  } else {
    throw fault;
  }
}

void TileLoader::report_damaged_block(const TilePlan& tile, const Block& block) {
  const char* cause = block.ht ? "an HT code-block does not decode"
                               : "a code-block has a wrong segmentation symbol or magnitude";
  report(tile.index, Error(ErrorKind::invalid, text("tile ", tile.index, " is damaged: ", cause),
                           tile.offset_of(block)));
}

}  // namespace wavelane
