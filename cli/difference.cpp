// Sums the errors of each channel, row by row.
#include "difference.hpp"

#include <algorithm>
#include <cmath>

#include "pictures/channels.hpp"
#include "pictures/rows.hpp"
#include "pictures/text.hpp"

namespace wavelane::cli {
namespace {

using pictures::all_ones;

struct Sums {
  double samples = 0;
  double largest = 0;
  double squares = 0;
  double relative_squares = 0;  ///< In squared peaks, so that unlike depths can be added.

  void add(const Sums& more) {
    samples += more.samples;
    largest = std::max(largest, more.largest);
    squares += more.squares;
    relative_squares += more.relative_squares;
  }

  Difference difference() const {
    if (squares == 0) return {.psnr = INFINITY};
    return {largest, squares / samples, 10 * std::log10(samples / relative_squares)};
  }
};

void require_same_sizes(const std::vector<Channel>& a, const std::vector<Channel>& b) {
  if (a.size() != b.size()) {
    pictures::fail(ErrorKind::invalid,
                   "the pictures differ in size: ", pictures::counted(a.size(), "channel"),
                   " against ", b.size());
  }
  for (size_t c = 0; c < a.size(); ++c) {
    if (a[c].width == b[c].width && a[c].height == b[c].height) continue;
    pictures::fail(ErrorKind::invalid, "the pictures differ in size: channel ", c, " is ",
                   a[c].width, "x", a[c].height, " against ", b[c].width, "x", b[c].height);
  }
}

void scale(std::vector<double>& row, int from_bits, int to_bits) {
  const double factor = double(all_ones(to_bits)) / double(all_ones(from_bits));
  for (double& value : row) value = std::round(value * factor);
}

Sums sum_channel(const Picture& a, const Picture& b, size_t c) {
  const Channel& about_a = a.shape().channels[c];
  const Channel& about_b = b.shape().channels[c];
  const auto [shallow, deep] = std::minmax(about_a.precision, about_b.precision);
  const bool scales =
      shallow != deep && pictures::is_alpha(about_a.role) && pictures::is_alpha(about_b.role);
  Sums sums{.samples = double(about_a.width) * about_a.height};
  std::vector<double> row_a;
  std::vector<double> row_b;
  for (uint32_t y = 0; y < about_a.height; ++y) {
    pictures::load_row(a.view().planes[c], y, row_a);
    pictures::load_row(b.view().planes[c], y, row_b);
    if (scales) scale(about_a.precision == shallow ? row_a : row_b, shallow, deep);
    for (size_t x = 0; x < row_a.size(); ++x) {
      const double error = std::abs(row_a[x] - row_b[x]);
      sums.largest = std::max(sums.largest, error);
      sums.squares += error * error;
    }
  }
  const auto peak = double(all_ones(scales ? deep : shallow));
  sums.relative_squares = sums.squares / (peak * peak);
  return sums;
}

}  // namespace

Comparison compare(const Picture& a, const Picture& b) {
  require_same_sizes(a.shape().channels, b.shape().channels);
  Comparison comparison;
  Sums total;
  for (size_t c = 0; c < a.shape().channels.size(); ++c) {
    const Sums sums = sum_channel(a, b, c);
    comparison.channels.push_back(sums.difference());
    total.add(sums);
  }
  comparison.overall = total.difference();
  return comparison;
}

}  // namespace wavelane::cli
