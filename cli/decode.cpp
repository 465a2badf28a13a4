// The decode command.
#include "commands.hpp"
#include "console.hpp"
#include "jobs.hpp"
#include "pictures/pictures.hpp"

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
    pictures::Notes notes;
    const pictures::Annotations annotations = pictures::annotations_of(image, options_, notes);
    std::ranges::move(pictures::check_writable(shape, annotations, format_),
                      std::back_inserter(notes));
    for (const fs::path& file : pictures::output_files(output, format_, shape)) guard_.check(file);

    const Picture picture = decoder_.decode(image, options_);
    profile_.add(picture.report);
    warn(input, decode_warnings(shape, picture.report));
    warn(input, notes);
    profile_.time("write", [&] {
      pictures::write_picture(picture, annotations, output, format_, options_.threads);
    });
  }

 private:
  pictures::FileFormat format_;
  DecodeOptions options_;
  InputGuard guard_;
  Profile& profile_;
  Decoder decoder_;
};

}  // namespace

bool run_decode(const Arguments& arguments, Profile& profile) {
  const Jobs jobs = plan_jobs(arguments);
  Converter converter(jobs, arguments, profile);
  return run_jobs(jobs, std::bind_front(&Converter::convert, &converter));
}

}  // namespace wavelane::cli
