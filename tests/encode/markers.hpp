// The fields of a file's marker segments (T.800 annex A), read with none of the library's code.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace wavelane::test {

/// For files that are known to decode.
class Markers {
 public:
  enum Code : uint16_t {
    cap = 0xFF50,
    siz,
    cod,
    tlm = 0xFF55,
    plt = 0xFF58,
    qcd = 0xFF5C,
    rgn = 0xFF5E,
    poc,
    ppm,
    ppt,
    com = 0xFF64,
    sot = 0xFF90,
    sod = 0xFF93,
    eoc = 0xFFD9,
  };

  explicit Markers(std::span<const uint8_t> file) {
    constexpr std::array<uint8_t, 4> kStart = {0xFF, 0x4F, 0xFF, 0x51};
    size_t at =
        std::search(file.begin(), file.end(), kStart.begin(), kStart.end()) - file.begin() + 2;
    size_t part_end = 0;
    for (uint32_t code = 0; (code = number(file, at, 2)) != eoc;) {
      if (code == sod) {
        at = part_end;
        continue;
      }
      const auto body = file.subspan(at + 4, number(file, at + 2, 2) - 2);
      if (code == sot) {
        part_sizes.push_back(number(body, 2, 4));
        part_end = at + part_sizes.back();
      }
      bodies_[Code(code)].assign(body.begin(), body.end());
      at += 4 + body.size();
    }
  }

  bool has(Code code) const { return bodies_.contains(code); }
  /// Of the last such segment, after its length.
  const std::vector<uint8_t>& body(Code code) const { return bodies_.at(code); }
  uint32_t field(Code code, size_t at, size_t size = 1) const {
    return number(body(code), at, size);
  }

  uint32_t rsiz() const { return field(siz, 0, 2); }
  uint32_t tile_width() const { return field(siz, 18, 4); }
  bool has_sop() const { return (field(cod, 0) & 2) != 0; }
  bool has_eph() const { return (field(cod, 0) & 4) != 0; }
  uint32_t order() const { return field(cod, 1); }
  uint32_t layers() const { return field(cod, 2, 2); }
  bool has_color_transform() const { return field(cod, 4) == 1; }
  uint32_t levels() const { return field(cod, 5); }
  std::pair<int, int> block() const { return {4 << field(cod, 6), 4 << field(cod, 7)}; }
  uint32_t style() const { return field(cod, 8); }
  bool is_reversible() const { return field(cod, 9) == 1; }
  /// From the lowest resolution, with an exponent in each half of a byte.
  std::vector<uint8_t> precincts() const { return {body(cod).begin() + 10, body(cod).end()}; }
  uint32_t guard_bits() const { return field(qcd, 0) >> 5; }

  std::vector<uint32_t> part_sizes;

 private:
  static uint32_t number(std::span<const uint8_t> bytes, size_t at, size_t size) {
    uint32_t value = 0;
    for (const uint8_t byte : bytes.subspan(at, size)) value = value << 8 | byte;
    return value;
  }

  std::map<Code, std::vector<uint8_t>> bodies_;
};

enum OrderCode : uint32_t { kLrcp, kRlcp, kRpcl, kPcrl, kCprl };

}  // namespace wavelane::test
