// The compare command: reads two pictures and prints their difference.
#include <iomanip>

#include "commands.hpp"
#include "console.hpp"
#include "difference.hpp"
#include "json.hpp"
#include "pictures/pictures.hpp"
#include "pictures/text.hpp"

namespace wavelane::cli {
namespace {

using pictures::text;

std::string decimal(double value, int places) {
  return text(std::fixed, std::setprecision(places), value);
}

Picture read_side(const std::filesystem::path& input, const DecodeOptions& options,
                  Profile& profile) {
  const Profile::Timer timer(profile, "read", /*inclusive=*/true);
  Picture picture = blaming(input, [&] { return pictures::read_picture(input, options); });
  profile.add(picture.report);
  warn(input, decode_warnings(picture.shape(), picture.report));
  return picture;
}

std::string as_table(const Comparison& comparison) {
  std::vector<std::vector<std::string>> rows = {{"channel", "max abs error", "MSE", "PSNR (dB)"}};
  const auto add = [&](const std::string& label, const Difference& difference) {
    rows.push_back({label, decimal(difference.max_abs_error, 0), text(difference.mse),
                    decimal(difference.psnr, 2)});
  };
  for (size_t c = 0; c < comparison.channels.size(); ++c) add(text(c), comparison.channels[c]);
  add("overall", comparison.overall);
  return table(rows);
}

}  // namespace

bool run_compare(const Arguments& arguments, Profile& profile) {
  const Picture a = read_side(arguments.operands[0], arguments.options, profile);
  const Picture b = read_side(arguments.operands[1], arguments.options, profile);
  const Comparison comparison = profile.time("compare", [&] { return compare(a, b); });
  print(arguments.json ? comparison_json(comparison) : as_table(comparison));

  const double error = comparison.overall.max_abs_error;
  if (!arguments.max_error || error <= *arguments.max_error) return true;
  complain(text("the largest error, ", decimal(error, 0), ", is over --max-error ",
                *arguments.max_error));
  return false;
}

}  // namespace wavelane::cli
