// The flow charts of T.800 C.2, step by step.
#include "writer/mq_encoder.hpp"

namespace wavelane::writer {
namespace {

struct State {
  uint32_t probability;  // Qe
  int after_likely;
  int after_unlikely;
  int switches;
};

// T.800 table C.2.
constexpr State kStates[47] = {
    {0x5601, 1, 1, 1},   {0x3401, 2, 6, 0},   {0x1801, 3, 9, 0},   {0x0AC1, 4, 12, 0},
    {0x0521, 5, 29, 0},  {0x0221, 38, 33, 0}, {0x5601, 7, 6, 1},   {0x5401, 8, 14, 0},
    {0x4801, 9, 14, 0},  {0x3801, 10, 14, 0}, {0x3001, 11, 17, 0}, {0x2401, 12, 18, 0},
    {0x1C01, 13, 20, 0}, {0x1601, 29, 21, 0}, {0x5601, 15, 14, 1}, {0x5401, 16, 14, 0},
    {0x5101, 17, 15, 0}, {0x4801, 18, 16, 0}, {0x3801, 19, 17, 0}, {0x3401, 20, 18, 0},
    {0x3001, 21, 19, 0}, {0x2801, 22, 19, 0}, {0x2401, 23, 20, 0}, {0x2201, 24, 21, 0},
    {0x1C01, 25, 22, 0}, {0x1801, 26, 23, 0}, {0x1601, 27, 24, 0}, {0x1401, 28, 25, 0},
    {0x1201, 29, 26, 0}, {0x1101, 30, 27, 0}, {0x0AC1, 31, 28, 0}, {0x09C1, 32, 29, 0},
    {0x08A1, 33, 30, 0}, {0x0521, 34, 31, 0}, {0x0441, 35, 32, 0}, {0x02A1, 36, 33, 0},
    {0x0221, 37, 34, 0}, {0x0141, 38, 35, 0}, {0x0111, 39, 36, 0}, {0x0085, 40, 37, 0},
    {0x0049, 41, 38, 0}, {0x0025, 42, 39, 0}, {0x0015, 43, 40, 0}, {0x0009, 44, 41, 0},
    {0x0005, 45, 42, 0}, {0x0001, 45, 43, 0}, {0x5601, 46, 46, 0}};

}  // namespace

void MqEncoder::encode(MqContext& context, bool symbol) {
  const State& state = kStates[context.state];
  const bool likely = symbol == context.likely;
  interval_ -= state.probability;
  // The likely symbol takes the upper part of the interval, unless that is the smaller one.
  if (likely == (interval_ >= state.probability)) {
    code_ += state.probability;
  } else {
    interval_ = state.probability;
  }
  if (interval_ >= 0x8000) return;

  context.state = likely ? state.after_likely : state.after_unlikely;
  if (!likely && state.switches) context.likely = !context.likely;
  while (interval_ < 0x8000) {
    interval_ <<= 1;
    code_ <<= 1;
    if (--countdown_ == 0) emit_byte();
  }
}

void MqEncoder::emit_byte() {
  constexpr uint32_t carry = 0x8000000;
  if (bytes_.back() != 0xFF && code_ >= carry) {
    ++bytes_.back();
    code_ -= carry;
  }
  countdown_ = bytes_.back() == 0xFF ? 7 : 8;
  const int kept_bits = 27 - countdown_;
  bytes_.push_back(code_ >> kept_bits);
  code_ &= (1U << kept_bits) - 1;
}

Bytes MqEncoder::finish(bool predictable) {
  const auto push_out = [&] {
    code_ <<= countdown_;
    emit_byte();
  };
  if (predictable) {
    for (int bits = 12 - countdown_; bits > 0; bits -= countdown_) push_out();
  } else {
    const uint32_t top = code_ + interval_;
    code_ |= 0xFFFF;
    if (code_ >= top) code_ -= 0x8000;
    push_out();
    push_out();
  }
  if (bytes_.back() == 0xFF) bytes_.pop_back();
  return {bytes_.begin() + 1, bytes_.end()};
}

}  // namespace wavelane::writer
