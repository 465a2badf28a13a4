// Runs jpylyzer once for each format.
#include "encode/validator.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

namespace wavelane::test {
namespace {

std::string format_of(const Bytes& file) {
  const Image image = Image::open(file);
  const bool ht = image.info().coding.coder == BlockCoder::ht;
  if (image.info().format == Format::codestream) return ht ? "jhc" : "j2c";
  return ht ? "jph" : "jp2";
}

size_t occurrences(const std::string& report, std::string_view words) {
  size_t count = 0;
  for (size_t at = 0; (at = report.find(words, at)) != std::string::npos; ++at) ++count;
  return count;
}

}  // namespace

bool has_jpylyzer() { return std::filesystem::exists(JPYLYZER); }

AssertionResult are_valid(const std::vector<Bytes>& files) {
  const std::filesystem::path folder = "jpylyzer-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  std::map<std::string, std::string> paths;
  for (size_t i = 0; i < files.size(); ++i) {
    const std::filesystem::path path = folder / std::to_string(i);
    std::ofstream(path, std::ios::binary)
        .write(reinterpret_cast<const char*>(files[i].data()), std::streamsize(files[i].size()));
    paths[format_of(files[i])].append(" ").append(path.string());
  }
  const std::filesystem::path report_path = folder / "report";
  for (const auto& [format, list] : paths) {
    std::ostringstream command;
    command << "'" JPYLYZER "' --format " << format << list << " >>" << report_path.string();
    EXPECT_EQ(std::system(command.str().c_str()), 0);
  }
  std::ostringstream report;
  report << std::ifstream(report_path).rdbuf();
  if (occurrences(report.str(), "True</isValid>") != files.size()) {
    return testing::AssertionFailure() << "see " << std::filesystem::absolute(report_path);
  }
  std::filesystem::remove_all(folder);
  return testing::AssertionSuccess();
}

}  // namespace wavelane::test
