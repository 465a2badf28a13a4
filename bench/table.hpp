// Prints results as Markdown tables.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure.hpp"

namespace wavelane::bench {

std::string fixed(double value, int decimals);

/// Both write to standard output. The first `wide_cells` have room for a size and a PSNR.
void print_heading(const std::string& title, const std::vector<std::string>& headings,
                   size_t wide_cells = 0);
void print_line(const std::string& name, const std::vector<std::string>& cells,
                size_t wide_cells = 0);

/// Wavelane's speed over that of the fastest peer with the same pixels, if both were timed.
std::optional<double> ratio(const Row& row);

/// Whether Wavelane failed, or some peer gave other pixels and none gave the same.
bool suspect(const Row& row);

enum class Unit {
  megasamples_per_second,
  milliseconds,
  speed_and_output,  ///< MS/s, then the size and PSNR of what was written.
};

/// A table on standard output, written a row at a time.
class Table {
 public:
  /// Prints the heading. With a `baseline`, a column gives Wavelane's speed-up over those rows.
  Table(const std::string& title, const std::vector<Contender>& contenders, Unit unit,
        std::vector<Row> baseline = {});

  void print(const Row& row) const;

 private:
  std::string cell(const Score& score, uint64_t samples) const;
  std::optional<double> speed_up(const Row& row) const;

  Unit unit_;
  size_t wide_cells_;
  std::optional<size_t> openjph_;  ///< Its place among the contenders.
  std::vector<Row> baseline_;
};

}  // namespace wavelane::bench
