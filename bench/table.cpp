// Formats scores, and derives the ratios between them.
#include "table.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>

namespace wavelane::bench {
namespace {

constexpr int kNameWidth = 31;
constexpr int kCellWidth = 15;
constexpr int kOutputWidth = 26;  // For a cell with a size and a PSNR.

/// With three significant digits or more, down to 1.
std::string number(double value) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(value < 10 ? 2 : value < 100 ? 1 : 0) << value;
  return text.str();
}

std::string times(std::optional<double> factor) { return factor ? number(*factor) + "x" : "-"; }

std::optional<double> quotient(double theirs, double ours) {
  return theirs > 0 && ours > 0 ? std::optional(theirs / ours) : std::nullopt;
}

/// The size and PSNR of what an encoder wrote, to follow its speed.
std::string describe_output(const Score& score) {
  if (score.bytes == 0) return "";
  std::ostringstream text;
  text << ", " << score.bytes << " B" << std::fixed << std::setprecision(2);
  if (score.psnr && std::isfinite(*score.psnr)) text << ", " << *score.psnr << " dB";
  return text.str();
}

std::span<const Score> peers(const Row& row) { return std::span(row.scores).subspan(1); }

}  // namespace

std::optional<double> ratio(const Row& row) {
  double fastest = 0;
  for (const Score& peer : peers(row)) {
    if (peer.seconds > 0 && (fastest == 0 || peer.seconds < fastest)) fastest = peer.seconds;
  }
  return quotient(fastest, row.scores.front().seconds);
}

bool suspect(const Row& row) {
  Verdict best_peer = Verdict::refused;
  for (const Score& peer : peers(row)) best_peer = std::max(best_peer, peer.verdict);
  return row.scores.front().verdict != Verdict::agrees || best_peer == Verdict::differs;
}

Table::Table(const std::string& title, const std::vector<Contender>& contenders, Unit unit,
             std::vector<Row> baseline)
    : unit_(unit), contenders_(contenders.size()), baseline_(std::move(baseline)) {
  std::cout << "### " << title << (unit == Unit::milliseconds ? ", ms" : ", MS/s") << "\n\n";
  std::vector<std::string> headings(contenders.size());
  std::ranges::transform(contenders, headings.begin(), &Contender::name);
  headings.emplace_back("To fastest peer");
  for (size_t c = 0; c < contenders.size(); ++c) {
    if (contenders[c].name.starts_with("OpenJPH")) openjph_ = c;
  }
  if (openjph_) headings.emplace_back("To OpenJPH");
  if (!baseline_.empty()) headings.emplace_back("To one thread");
  print_line("Workload", headings);
  print_line("---", std::vector<std::string>(headings.size(), "--:"));
}

void Table::print(const Row& row) const {
  std::vector<std::string> cells(row.scores.size());
  std::ranges::transform(row.scores, cells.begin(), [&](const Score& score) {
    return cell(score, row.samples) + describe_output(score);
  });
  cells.push_back(times(ratio(row)));
  if (openjph_) {
    cells.push_back(times(quotient(row.scores[*openjph_].seconds, row.scores.front().seconds)));
  }
  if (!baseline_.empty()) cells.push_back(times(speed_up(row)));
  print_line(row.workload, cells);
}

void Table::print_line(const std::string& name, const std::vector<std::string>& cells) const {
  std::cout << "| " << std::left << std::setw(kNameWidth) << name << std::right;
  for (size_t c = 0; c < cells.size(); ++c) {
    const bool wide = unit_ == Unit::speed_and_output && c < contenders_;
    std::cout << " | " << std::setw(wide ? kOutputWidth : kCellWidth) << cells[c];
  }
  std::cout << " |" << std::endl;
}

std::string Table::cell(const Score& score, uint64_t samples) const {
  if (score.verdict == Verdict::refused) return "-";
  if (score.verdict == Verdict::differs) return "differs";
  if (score.seconds == 0) return "agrees";
  if (unit_ == Unit::milliseconds) return number(score.seconds * 1e3);
  return number(static_cast<double>(samples) / score.seconds / 1e6);
}

std::optional<double> Table::speed_up(const Row& row) const {
  const auto before = std::ranges::find(baseline_, row.workload, &Row::workload);
  if (before == baseline_.end()) return std::nullopt;
  return quotient(before->scores.front().seconds, row.scores.front().seconds);
}

}  // namespace wavelane::bench
