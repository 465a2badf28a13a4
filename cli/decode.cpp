// The decode command: one file, or a batch that carries on past failures.
#include "commands.hpp"
#include "console.hpp"
#include "jobs.hpp"
#include "pictures/pictures.hpp"
#include "pictures/text.hpp"

namespace wavelane::cli {
namespace {

namespace fs = std::filesystem;

/// Keeps one decoder, with its memory and its device, for all the files.
class Converter {
 public:
  Converter(const Jobs& jobs, const Arguments& arguments, Profile& profile)
      : format_(jobs.format), options_(arguments.options), guard_(jobs.inputs), profile_(profile) {
    options_.layout = pictures::best_layout(format_);
    guard_.check(arguments.profile_file);
  }

  void convert(const fs::path& input, const fs::path& output) {
    const Image image =
        profile_.time("open", [&] { return pictures::open_image(input, options_.limits); });
    // Whatever rules out this output is found before the time goes into decoding.
    const Shape shape = image.shape(options_);
    const std::vector<std::string> notes = pictures::check_writable(shape, format_);
    for (const fs::path& file : pictures::output_files(output, format_, shape)) guard_.check(file);

    const Picture picture = decoder_.decode(image, options_);
    profile_.add(picture.report);
    warn_about_decode(input, shape, picture.report);
    for (const std::string& note : notes) warn(input, note);
    profile_.time("write",
                  [&] { pictures::write_picture(picture, output, format_, options_.threads); });
  }

 private:
  pictures::FileFormat format_;
  DecodeOptions options_;
  InputGuard guard_;
  Profile& profile_;
  Decoder decoder_;
};

bool convert_batch(const Jobs& jobs, Converter& converter) {
  std::error_code error;
  fs::create_directories(jobs.folder, error);
  if (error) {
    pictures::fail(ErrorKind::io, "cannot make the folder ", jobs.folder.string(), ": ",
                   error.message());
  }
  const size_t total = jobs.inputs.size();
  const ProgressBar bar(total);
  size_t failures = 0;
  for (size_t i = 0; i < total; ++i) {
    bar.show(i);
    try {
      converter.convert(jobs.inputs[i], jobs.outputs[i]);
    } catch (const std::exception&) {
      complain(input_name(jobs.inputs[i]) + ": " + current_cause());
      ++failures;
    }
  }
  if (failures > 0)
    complain(pictures::text(failures, " of ", pictures::counted(total, "file"), " failed"));
  return failures == 0;
}

}  // namespace

bool run_decode(const Arguments& arguments, Profile& profile) {
  const Jobs jobs = plan_jobs(arguments);
  Converter converter(jobs, arguments, profile);
  if (!jobs.folder.empty()) return convert_batch(jobs, converter);
  blaming(jobs.inputs[0], [&] { converter.convert(jobs.inputs[0], jobs.outputs[0]); });
  return true;
}

}  // namespace wavelane::cli
