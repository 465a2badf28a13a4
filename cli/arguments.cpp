// Defines the commands, their options and their help, with CLI11.
#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "console.hpp"
#include "pictures/text.hpp"
#include "wavelane/wavelane.hpp"

namespace wavelane::cli {
namespace {

using pictures::text;

constexpr const char* kExamples = R"(Examples:
  wavelane info scan.jp2
  wavelane decode scan.jp2 scan.png
  wavelane compare scan.jp2 scan.png

Exit status: 0 done, 1 bad or unsupported input or an I/O failure, 2 wrong usage.
'wavelane COMMAND --help' lists a command's options.)";

struct CommandHelp {
  Command command;
  const char* name;
  const char* summary;
  size_t operand_count;  ///< The least, for decode.
  const char* operands;
  const char* operand_help;
  const char* footer;
};

constexpr std::array<CommandHelp, 3> kCommands = {{
    {Command::info, "info", "Describe a JPEG 2000 file and the picture that it decodes to", 1, "IN",
     "A JPEG 2000 file, or - for standard input",
     R"(Examples:
  wavelane info scan.jp2
  wavelane info scan.jp2 --reduce 3 --json)"},
    {Command::decode, "decode", "Decode JPEG 2000 or HTJ2K to a picture file", 2, "IN OUT",
     "A file or - for each; or files and folders, then an output folder",
     R"(The extension of OUT picks the format: png, tif, pgm, ppm, pnm, pam, pgx, npy or raw.

Examples:
  wavelane decode scan.jp2 scan.tif
  wavelane decode scan.jp2 thumbnail.png --reduce 3 --color srgb
  wavelane decode scan.jp2 detail.png --region 2048,1024,512,512
  wavelane decode frames/ pictures/ --format tif
  wavelane decode - - --format ppm < scan.jp2 > scan.ppm)"},
    {Command::compare, "compare", "Measure the difference between two pictures", 2, "A B",
     "JPEG 2000, PNG, TIFF, JPEG, PNM, PAM, PGX or NPY files",
     R"(The decoding options apply to each side that is JPEG 2000.

Examples:
  wavelane compare original.tif lossy.jp2
  wavelane compare original.tif master.jp2 --max-error 0)"},
}};

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw UsageError(text(parts...));
}

/// Decimal numbers with commas between them. CLI11 would read 010 as octal, and let -1 wrap.
std::vector<uint32_t> parse_numbers(std::string_view option, const std::string& list) {
  std::vector<uint32_t> numbers;
  const char* const end = list.data() + list.size();
  for (const char* at = list.data();;) {
    const auto [stop, error] = std::from_chars(at, end, numbers.emplace_back());
    if (error != std::errc() || (stop != end && *stop != ',')) {
      refuse(option, " takes whole numbers from 0 to ", UINT32_MAX, ", not '", list, "'");
    }
    if (stop == end) return numbers;
    at = stop + 1;
  }
}

Region parse_region(const std::string& list) {
  const std::vector<uint32_t> numbers = parse_numbers("--region", list);
  if (numbers.size() != 4) refuse("--region takes X,Y,W,H, not '", list, "'");
  return {numbers[0], numbers[1], numbers[2], numbers[3]};
}

uint64_t parse_size(const std::string& size) {
  char* unit_start = nullptr;
  const double number = std::strtod(size.c_str(), &unit_start);
  const std::string unit = pictures::lower_case(unit_start);
  int shift = 0;
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const double bytes = std::ldexp(number, shift);
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (matches && bytes >= 1 && bytes < 0x1p63) return uint64_t(bytes);
    shift += 10;
  }
  refuse("--max-memory and --max-box-size take a size such as 512M or 8G, not '", size, "'");
}

/// Shows operands and values by their form alone: `IN OUT`, `--tile N`.
class HelpFormatter final : public CLI::Formatter {
 public:
  std::string make_option_usage(const CLI::Option* operands) const override {
    return operands->get_type_name();
  }
  std::string make_option_name(const CLI::Option* option, bool is_operand) const override {
    return is_operand ? option->get_type_name() : option->get_name(false, true);
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() ? "" : " " + option->get_type_name();
  }
};

/// Adds options to one command, under one heading of its help.
class OptionGroup {
 public:
  OptionGroup(CLI::App& command, const char* heading) : command_(command), heading_(heading) {}

  CLI::Option* flag(const char* option, bool& target, const char* help) {
    return command_.add_flag(option, target, help)->group(heading_);
  }

  CLI::Option* value(const char* option, const std::string& form, const char* help,
                     const std::function<void(const std::string&)>& take) {
    return command_.add_option_function(option, take, help)->type_name(form)->group(heading_);
  }

  template <class Target>
  CLI::Option* number(const char* option, Target& target, const char* help) {
    return value(option, "N", help, [option, &target](const std::string& word) {
      const std::vector<uint32_t> numbers = parse_numbers(option, word);
      if (numbers.size() != 1 || numbers[0] > INT32_MAX) refuse(option, " cannot be ", word);
      target = numbers[0];
    });
  }

  template <class Enum>
  void choice(const char* option, Enum& target,
              const std::vector<std::pair<std::string, Enum>>& choices, const char* help) {
    std::string form;
    for (const auto& named : choices) form += (form.empty() ? "" : "|") + named.first;
    value(option, form, help, [=, &target](const std::string& word) {
      const auto found = std::ranges::find(choices, word, &std::pair<std::string, Enum>::first);
      if (found == choices.end()) refuse(option, " takes ", form, ", not '", word, "'");
      target = found->second;
    });
  }

 private:
  CLI::App& command_;
  const char* heading_;
};

void add_decoding_options(CLI::App& command, DecodeOptions& options) {
  OptionGroup add(command, "Decoding");
  add.number("--reduce", options.reduce, "Halve the size N times");
  add.number("--layers", options.layers, "Use at most N quality layers");
  CLI::Option* const region =
      add.value("--region", "X,Y,W,H", "A rectangle, in full-resolution pixels from the top left",
                [&](const std::string& list) { options.region = parse_region(list); });
  add.number("--tile", options.tile, "One tile, counted from 0 in raster order")->excludes(region);
  add.value(
      "--components", "C,..", "These channels, counted from 0, in this order",
      [&](const std::string& list) { options.components = parse_numbers("--components", list); });
  add.choice("--color", options.color,
             {{"raw", Color::raw}, {"picture", Color::picture}, {"srgb", Color::srgb}},
             "Components as coded, the finished picture (default), or 8-bit sRGB");
  add.choice("--ycc", options.ycc, {{"auto", Ycc::automatic}, {"yes", Ycc::yes}, {"no", Ycc::no}},
             "Whether the first three components are YCbCr");
  add.flag("--partial", options.partial, "Give the best picture from cut-off or damaged data");
  add.flag("--strict", options.strict, "Refuse a file that would decode with a warning");
}

void add_running_options(CLI::App& command, Arguments& arguments) {
  DecodeOptions& options = arguments.options;
  OptionGroup add(command, "Running");
  add.number("--threads", options.threads, "The most threads at work (default: all cores)");
  add.choice("--device", options.device,
             {{"auto", Device::automatic},
              {"cpu", Device::cpu},
              {"cuda", Device::cuda},
              {"metal", Device::metal}},
             "A named device runs the job or fails");
  add.value("--max-memory", "SIZE", "Refuse a file that needs more (default: 8G)",
            [&](const std::string& size) { options.limits.max_memory = parse_size(size); });
  add.value("--max-box-size", "SIZE", "Refuse a file with a larger metadata box (default: 64M)",
            [&](const std::string& size) { options.limits.max_box_size = parse_size(size); });
  add.value("--profile", "[FILE]",
            "Time each stage: a table, or JSON in FILE (- for standard output)",
            [&](const std::string& file) { arguments.profile_file = file; })
      ->expected(0, 1);
}

void add_own_options(CLI::App& command, Command kind, Arguments& arguments) {
  OptionGroup add(command, "Options");
  if (kind == Command::decode) {
    add.value("--format", "EXT",
              "The output format, for a pipe or a batch (a batch's default: png)",
              [&](const std::string& extension) { arguments.format = extension; });
  } else {
    add.flag("--json", arguments.json, "Print JSON");
  }
  if (kind == Command::compare) {
    add.number("--max-error", arguments.max_error,
               "Exit with 1 if a sample differs by more than N");
  }
}

/// CLI11 gives `--profile` the next word, which may be an operand. This hands such a word back,
/// so that a picture is never overwritten with timings.
void settle_profile_file(const CLI::App& command, const CommandHelp& help, Arguments& arguments) {
  const std::filesystem::path word = arguments.profile_file;
  if (word.empty()) return;
  size_t place = 0;
  for (const CLI::Option* option : command.parse_order()) {
    if (option->check_lname("profile")) break;
    if (option->get_positional()) ++place;
  }
  std::error_code ignored;
  const bool may_be_input = std::filesystem::is_regular_file(word, ignored) &&
                            place < arguments.operands.size() && word.extension() != ".json";
  if (arguments.operands.size() < help.operand_count || may_be_input ||
      std::filesystem::is_directory(word, ignored)) {
    arguments.operands.insert(arguments.operands.begin() + ptrdiff_t(place), word);
    arguments.profile_file.clear();
  }
}

void check_operands(const CommandHelp& help, const Arguments& arguments) {
  const size_t count = arguments.operands.size();
  if (count < help.operand_count ||
      (count > help.operand_count && help.command != Command::decode)) {
    refuse(help.name, " takes ", help.operands, ", but got ", pictures::counted(count, "name"));
  }
  if (std::ranges::count(arguments.operands, "") != 0) refuse("a file name is empty");
  if (help.command == Command::compare && std::ranges::count(arguments.operands, "-") > 1) {
    refuse("only one side can come from standard input");
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  std::vector<std::string> operands;
  CLI::App app("Wavelane, a JPEG 2000 and HTJ2K codec", "wavelane");
  app.set_version_flag("--version", text("wavelane ", version()));
  app.formatter(std::make_shared<HelpFormatter>());
  app.footer(kExamples)->require_subcommand(0, 1);
  for (const CommandHelp& help : kCommands) {
    CLI::App& command = *app.add_subcommand(help.name, help.summary)->footer(help.footer);
    command.add_option("operands", operands, help.operand_help)->type_name(help.operands);
    add_own_options(command, help.command, arguments);
    add_decoding_options(command, arguments.options);
    add_running_options(command, arguments);
  }

  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    std::ostringstream answer;
    app.exit(request, answer);
    print(answer.str());
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }

  for (const CommandHelp& help : kCommands) {
    const CLI::App& command = *app.get_subcommand(help.name);
    if (!command.parsed()) continue;
    arguments.command = help.command;
    arguments.operands.assign(operands.begin(), operands.end());
    arguments.options.profile = command.count("--profile") != 0;
    const bool joined = std::any_of(
        words, words + count, [](std::string_view word) { return word.starts_with("--profile="); });
    if (!joined) settle_profile_file(command, help, arguments);
    check_operands(help, arguments);
    return arguments;
  }
  refuse("a command is needed: info, decode or compare");
}

}  // namespace wavelane::cli
